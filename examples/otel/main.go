// Otel is the boucle command with each iteration exported as a trace, in OpenTelemetry's
// names for generative AI. It sends OTLP over HTTP to where the usual variables say.
//
//	go -C examples/otel build -o ~/bin/my-agent
//	cd path/to/agent && OTEL_EXPORTER_OTLP_ENDPOINT=http://localhost:4318 my-agent run
//
// The spans have names, times, tokens, costs and errors. They hold no prompt, no answer,
// and nothing that a tool was given or has returned.
package main

import (
	"context"
	"sync"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/cli"
	"github.com/boucle-go/boucle/loop/agent"
)

func main() {
	// The provider is made at its first use, when a scheduled job has read its variables.
	provider := sync.OnceValues(newProvider)

	cli.Main(cli.Options{Customize: func(a *agent.Agent) error {
		t := &tracer{provider: provider}
		a.Config.Trace = t.startSpan
		printEvent := a.Config.OnEvent // the command has one in a terminal
		a.Config.OnEvent = func(event boucle.Event) {
			t.handleEvent(event)
			if printEvent != nil {
				printEvent(event)
			}
		}
		a.EnvNames = append(a.EnvNames, "OTEL_*")
		return nil
	}})
}

func newProvider() (*sdktrace.TracerProvider, error) {
	ctx := context.Background()
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(semconv.ServiceName("boucle")), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	return sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service)), nil
}
