package test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"drover/test/harness"
	"drover/test/testservers"
)

const adaptiveRoutes = `
routes:
  - {name: auto, strategy: adaptive, baseline: strong, models: [%s], control: 0.3}
  - {name: inner, tiers: {simple: {models: [cheap]}}}
`

// replayRuns plays one-request runs, in which every model but broken succeeds, and counts who answered.
func replayRuns(g *harness.Gateway, prefix string, runs int) map[string]int {
	answered := map[string]int{}
	for i := range runs {
		session := fmt.Sprint(prefix, i)
		model := g.Chat(question("auto", "go", ""), sessionHeader, session, "X-Gateway-Task", "triage").Want(200).Header.Get("X-Gateway-Model")
		score := 1.0
		if model == "broken" {
			score = 0
		}
		scoreSession(g, session, score).Want(200)
		answered[model]++
	}
	return answered
}

func TestAnAdaptiveRouteLearnsFromFeedbackAndKeepsWhatItLearnt(t *testing.T) {
	t.Parallel()
	const (
		report     = "/admin/routes/auto"
		innerShare = `gateway_route_model_share_ratio{model="inner",route="auto",task="triage"}`
	)
	base := cheapAndStrong + "  - {name: broken, provider: up, price: {input: 0.1, output: 0.2}}\n" + fmt.Sprintf("database: {url: %q}", testservers.Postgres(t).URL)
	redis := redisAt(testservers.Redis(t).PatientURL)
	fleet, up := replicas(t, redis, base+fmt.Sprintf(adaptiveRoutes, "broken, inner"), saysHello)
	g := fleet[0]

	if first := replayRuns(g, "first", 5); first["strong"] != 5 {
		t.Errorf("the first runs went to %v", first)
	}
	awaitAdmin(t, g, report, "tasks.0.scored", "5").Want(200, "tasks.0.quality_kept", "", "tasks.0.saving", "", "tasks.0.models.#.share", "[1,0,0]")

	runs, onCheap, onBroken := 5, 0, 0
	for ; onCheap < 150 && runs < 3000; runs += 100 {
		answered := replayRuns(g, fmt.Sprint("batch", runs, "-"), 100)
		onCheap, onBroken = onCheap+answered["cheap"], onBroken+answered["broken"]
		awaitAdmin(t, g, report, "tasks.0.scored", fmt.Sprint(runs+100))
	}
	task := g.Admin("GET", report, "").
		Want(200, "tasks.0.task", "triage", "tasks.0.scoring", "feedback", "tasks.0.models.2.model", "inner", "tasks.0.models.2.runs", fmt.Sprint(onCheap)).Get("tasks.0")
	kept, saved := 1-float64(onBroken)/float64(runs), (0.9*float64(onCheap)+0.99*float64(onBroken))/float64(runs)
	if kept < 0.92 || math.Abs(task.Get("quality_kept.estimate").Num-kept) > 0.01 || math.Abs(task.Get("saving.estimate").Num-saved) > 0.02 {
		t.Errorf("%.3f was kept and %.3f saved, and the report says %s", kept, saved, task.Raw)
	}

	follows := func(g *harness.Gateway, prefix string) {
		t.Helper()
		harness.Eventually(t, "the route that is a candidate has a large share", func() bool { return g.Metric(innerShare) > 0.4 })
		if answered := replayRuns(g, prefix, 60); answered["cheap"] < 8 {
			t.Errorf("%s, the runs went to %v", prefix, answered)
		}
	}
	follows(fleet[1], "on the other replica")
	fleet[1].Kill()
	g.Kill()
	g.Run()
	follows(g, "after a restart")
	g.Configure(oneProvider+"%s\nredis: {%s}", up.URL, base+fmt.Sprintf(adaptiveRoutes, "inner"), redis)
	g.Admin("POST", "/admin/reload", "").Want(200)
	harness.Eventually(t, "the mix is remade for the new candidates", func() bool { return g.Metric(strings.Replace(innerShare, "inner", "broken", 1)) == 0 })
	follows(g, "after a reload")
	g.Admin("GET", report, "").Want(200, "tasks.0.models.1.model", "inner")
	if got := g.Metric(`gateway_route_saving_ratio{bound="low",route="auto",task="triage"}`); got <= 0 {
		t.Errorf("the saving's gauge is %g", got)
	}

	sh := shell{t: t, dir: g.Dir}
	sh.configured(0, "route", "report").says("Route auto, task triage", "95% interval", "The scores are feedback", "Route inner", "no control")
	sh.configured(0, "route", "report", "auto", "--json").says(`"quality_kept":{"estimate"`).hides(`"name":"inner"`)
	sh.configured(0, "route", "report", "bugs").says("Model strong")
	sh.configured(0, "route", "report", "auto", "sales").says("Model strong")
}

func TestOnlyARoutesBusiestTasksHaveGauges(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, cheapAndStrong+fmt.Sprintf(adaptiveRoutes, "cheap"), saysHello)
	for _, task := range strings.Fields("a b c d e f g h i j k z z") {
		g.Chat(question("auto", "go", ""), "X-Gateway-Task", task).Want(200)
	}
	harness.Eventually(t, "the busiest task has a gauge", func() bool { return g.Metric(`gateway_route_runs{route="auto",task="z"}`) == 2 })
	if series := strings.Count(g.Admin("GET", "/metrics", "").Body, "gateway_route_runs{"); series != 10 {
		t.Errorf("%d tasks have a gauge, want 10", series)
	}
}

func TestCommandReplayReportsOnAFileOfRuns(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, dir: t.TempDir()}
	sh.write("work.jsonl", `{"runs": {"big": [{"success": 1, "cost": 2}], "small": [{"success": 1, "cost": 0.5}]}}`)
	replay := func(status int, flags string) printed {
		return sh.run(status, strings.Fields("router replay work.jsonl --seeds 2 --runs 2000 "+flags)...)
	}
	replay(0, "--baseline big --models small").says("work 100.0% 100.0% 2/2", "75.0%")
	replay(0, "--baseline big --models small --feedback 0 --json").says(`"saved":0,`)
	replay(0, "--baseline big --models small --halve-at 1000").says("2/2, after")
	halved := func(seed string) string {
		return fmt.Sprint(replay(0, "--baseline big --models small --halve-at 1000 --json --first-seed "+seed))
	}
	if first, again, other := halved("7"), halved("7"), halved("9"); first != again || first == other {
		t.Errorf("the seeds 7, 7 and 9 gave %s, %s and %s", first, again, other)
	}
	replay(1, "").says("work.jsonl:1", "--baseline")
	replay(1, "--baseline big --models big").says("--models must")
	replay(1, "--feedback NaN").says("--feedback must")
}
