//go:build clients

package clients

import (
	"fmt"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

func TestSDKsMakeTheCallsBeyondChat(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, fake.Media)
	g := harness.Start(t, `
providers: [{name: up, type: openai, base_url: %q, api_key: %s}]
models: [{name: gpt-3.5-turbo-instruct, price: {input: 1.5, output: 2}}]
keys: [{name: client, key: %s, budget: {usd: 5}}]`, up.URL+"/v1", fake.APIKey, clientKey)
	heard := fmt.Sprintln("morning.mp3 of", len(fake.Audio))
	for script, want := range map[string]string{
		"python/openai_media.py": heard + heard + "transcript.text.delta\ntranscript.text.done\n" +
			"image_generation.partial_image\nimage_generation.completed\nflagged: True\ndef add(a, b|: return a + b",
		"node/media.js": heard + "image_edit.partial_image\nimage_edit.completed",
	} {
		if got := runExample(t, g, script); got != want {
			t.Errorf("%s printed %q, want %q", script, got, want)
		}
	}
	wantNoRefusals(t, g)
}
