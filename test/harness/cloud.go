package harness

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
)

// noCloud returns the variables that end every cloud's chain of credentials at an empty server of this
// process, before it comes to a metadata address, a real token service or a developer's own sign-in.
var noCloud = sync.OnceValue(func() []string {
	empty := httptest.NewServer(http.NotFoundHandler())
	host := empty.Listener.Addr().String()
	return []string{
		"HOME=" + filepath.Dir(Binary),
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + empty.URL,
		"GCE_METADATA_HOST=" + host,
		"IDENTITY_ENDPOINT=" + empty.URL, "IDENTITY_HEADER=no-identity", "AZURE_AUTHORITY_HOST=https://" + host, "AZURE_TOKEN_CREDENTIALS=prod",
	}
})
