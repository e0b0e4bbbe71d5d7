package credentials_test

import (
	"fmt"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestSimpleProvidersTellTheIterationOfTheSecret(t *testing.T) {
	dir := testenv.Dir(t,
		"key", "\ufeffthe-secret\r\n\r\n",
		"auth.sh", "echo Signing in; echo the-secret")
	t.Setenv("THE_KEY", "the-secret")
	providers := []boucle.CredentialProvider{
		credentials.Env("THE_KEY"),
		credentials.File(dir + "/key"),
		credentials.Command{Args: []string{"auth.sh"}, Dir: dir},
	}
	for _, provider := range providers {
		it := &boucle.Iteration{}
		cred, err := provider.Credential(boucle.NewContext(t.Context(), it))
		testenv.Must(t, err)
		testenv.Equal(t, "the secret", cred.Secret(), "the-secret")
		testenv.Equal(t, "the iteration's secrets", fmt.Sprint(it.Secrets()), "[the-secret]")
	}
}

func TestSimpleProvidersSayWhatIsWrong(t *testing.T) {
	dir := testenv.Dir(t,
		"two", "a\nb",
		"broken.sh", "echo half-a-secret | tee /dev/stderr; false")
	providerByError := map[string]boucle.CredentialProvider{
		"NO_KEY is empty":         credentials.Env("NO_KEY"),
		"no such file":            credentials.File(dir + "/none"),
		"several lines":           credentials.File(dir + "/two"),
		"exit code 1: [redacted]": credentials.Command{Args: []string{"broken.sh"}, Dir: dir},
	}
	for want, provider := range providerByError {
		_, err := provider.Credential(t.Context())
		testenv.Fails(t, err, want)
	}
}
