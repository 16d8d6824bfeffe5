package ledger

import "testing"

// An upgrade must read what the last run left. A change to the format needs a new mark, and a reader for this one.
func TestAFrameOfVersionOneIsStillRead(t *testing.T) {
	const stored = "\xffDL\x01\x2e\x00\x00\x00\x2f\x14\x12\x89" +
		"\x90\xbb\x80\x9b\x0d\x90\x03\x02\x04\x06\x08\x0a\x0c\x0e\x10\x12\x14\x16\x18\x1a\x1c\x1e\x20\x22\x24\x26\x28\x0a\x14" +
		"req_1\nkey=shop\n{}"
	want := entry{id: "req_1", labels: "\nkey=shop\n", json: "{}", time: noon.Unix(), status: 200, counts: counts{
		requests: 1, failures: 2, estimated: 3, unpriced: 4, withoutBaseline: 5,
		promptTokens: 6, cachedTokens: 7, cacheWriteTokens: 8, completionTokens: 9, reasoningTokens: 10,
		cost: 11, baselineCost: 12, routingSaving: 13, promptCacheSaving: 14, responseCacheSaving: 15,
		latency: 16, firstToken: 17, firstTokenRequests: 18, scored: 19, scoreSum: 20,
	}}
	if got, damaged := decodeFrames(nil, []byte(stored)); damaged || len(got) != 1 || got[0] != want {
		t.Errorf("read %+v, damaged: %t", got, damaged)
	}
}
