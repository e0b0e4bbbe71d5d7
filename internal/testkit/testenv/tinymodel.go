package testenv

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// The types of GGUF's values, and of a vocabulary's tokens.
const (
	ggufUint32, ggufInt32, ggufFloat32, ggufString, ggufArray uint32 = 4, 5, 6, 8, 9

	unknownToken, controlToken, wholeToken, byteToken int32 = 2, 3, 4, 6

	ggufAlignment = 32
)

// A ggufPart is a section of a GGUF file, and the number of its entries.
type ggufPart struct {
	bytes.Buffer
	entries uint64
}

// put appends strings and values of a fixed size.
func (p *ggufPart) put(values ...any) {
	for _, value := range values {
		if s, isString := value.(string); isString {
			p.put(uint64(len(s)), []byte(s))
		} else if err := binary.Write(p, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

func (p *ggufPart) entry(values ...any) {
	p.entries++
	p.put(values...)
}

// The sizes of the tiny model. Each token of its chains takes one of its dimensions.
const tinyWidth, tinyHidden = 32, 64

// TinyModel writes a Llama of one layer, with which a real server can start, and returns its
// path. Its weights are random, but for the chains of text: after a prompt that ends in the
// first link of one, it says the other links, each as one token, and stops.
func TinyModel(t testing.TB, chains ...[]string) string {
	t.Helper()
	const endToken = 2
	tokens := []string{"<unk>", "<s>", "</s>"}
	kinds := []int32{unknownToken, controlToken, controlToken}
	for b := range 256 {
		tokens = append(tokens, fmt.Sprintf("<0x%02X>", b))
		kinds = append(kinds, byteToken)
	}
	firstLink := len(tokens)
	var successors []int
	for _, chain := range chains {
		for _, link := range chain {
			tokens = append(tokens, link)
			kinds = append(kinds, wholeToken)
			successors = append(successors, len(tokens))
		}
		successors[len(successors)-1] = endToken
	}

	var m tinyTensors
	m.random = rand.New(rand.NewPCG(1, 2))
	embedding, output := m.noise(tinyWidth*len(tokens)), m.noise(tinyWidth*len(tokens))
	for dimension, successor := range successors {
		embedding[(firstLink+dimension)*tinyWidth+dimension] = 10
		output[successor*tinyWidth+dimension] = 10
	}
	m.add("token_embd", tinyWidth, embedding)
	m.add("output", tinyWidth, output)
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		m.add(name, tinyWidth, slices.Repeat([]float32{1}, tinyWidth))
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output"} {
		m.add("blk.0."+name, tinyWidth, m.noise(tinyWidth*tinyWidth))
	}
	m.add("blk.0.ffn_gate", tinyWidth, m.noise(tinyWidth*tinyHidden))
	m.add("blk.0.ffn_up", tinyWidth, m.noise(tinyWidth*tinyHidden))
	m.add("blk.0.ffn_down", tinyHidden, m.noise(tinyWidth*tinyHidden))

	var file ggufPart
	const version uint32 = 3
	settings := tinySettings(tokens, kinds)
	file.put([]byte("GGUF"), version, m.index.entries, settings.entries, settings.Bytes(), m.index.Bytes())
	file.put(make([]byte, -file.Len()&(ggufAlignment-1)), m.weights.Bytes())
	path := filepath.Join(t.TempDir(), "tiny.gguf")
	Must(t, os.WriteFile(path, file.Bytes(), 0o600))
	return path
}

func tinySettings(tokens []string, kinds []int32) *ggufPart {
	settings := &ggufPart{}
	settings.entry("general.architecture", ggufString, "llama")
	settings.entry("llama.context_length", ggufUint32, uint32(32768))
	settings.entry("llama.embedding_length", ggufUint32, uint32(tinyWidth))
	settings.entry("llama.feed_forward_length", ggufUint32, uint32(tinyHidden))
	settings.entry("llama.block_count", ggufUint32, uint32(1))
	settings.entry("llama.attention.head_count", ggufUint32, uint32(1))
	settings.entry("llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-5))
	settings.entry("tokenizer.ggml.model", ggufString, "llama")
	settings.entry("tokenizer.ggml.token_type", ggufArray, ggufInt32, uint64(len(kinds)), kinds)
	settings.entry("tokenizer.ggml.tokens", ggufArray, ggufString, uint64(len(tokens)))
	for _, token := range tokens {
		settings.put(token)
	}
	return settings
}

// tinyTensors are the two sections of the file that hold the weights.
type tinyTensors struct {
	index, weights ggufPart
	random         *rand.Rand
}

func (m *tinyTensors) noise(count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(m.random.NormFloat64() / 20)
	}
	return values
}

func (m *tinyTensors) add(name string, columns int, values []float32) {
	const dimensions, asFloat32 uint32 = 2, 0
	offset := uint64(m.weights.Len())
	m.index.entry(name+".weight", dimensions, uint64(columns), uint64(len(values)/columns), asFloat32, offset)
	m.weights.put(values)
}
