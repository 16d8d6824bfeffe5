//go:build deploy && linux

package deploy

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"drover/test/harness"
)

const (
	leastValues = "image: drover:1\nsecretName: keys\n"
	fleetValues = leastValues + `
replicas: 3
drainSeconds: 300
env: {OTEL_TRACES_SAMPLER_ARG: 0.1}
storage: {className: fast}
config:
  redis: {url: "${REDIS_URL}"}
  database: {url: "${DATABASE_URL}"}
  timeouts: {idle: 1m}
  models: [{name: gpt-4o, provider: openai, limits: {tpm: 30000000}}]
`
)

func helm(t *testing.T, values string, args ...string) *exec.Cmd {
	return command(t, "helm", append(args, "deploy/helm/drover", "--kube-version", "1.30.0", "--values", write(t, "values.yaml", values))...)
}

// render returns the chart's last object of each kind.
func render(t *testing.T, values string) map[string]gjson.Result {
	objects := map[string]gjson.Result{}
	for document := range strings.SplitSeq(output(t, helm(t, values, "template", "drover")), "\n---\n") {
		var object any
		must(t, yaml.Unmarshal([]byte(document), &object))
		data, err := json.Marshal(object)
		must(t, err)
		objects[gjson.GetBytes(data, "kind").Str] = gjson.ParseBytes(data)
	}
	return objects
}

func TestTheChartRendersAConfigurationThatTheGatewayAccepts(t *testing.T) {
	t.Parallel()
	secret := []string{"GATEWAY_ADMIN_KEY=admin", "GATEWAY_API_KEY=client", "OPENAI_API_KEY=provider", "REDIS_URL=redis://127.0.0.1:1", "DATABASE_URL=postgres://127.0.0.1:1/drover"}
	for _, want := range []struct {
		values, drain string
		grace         int64
	}{{leastValues, "drain: 60s", 85}, {fleetValues, "drain: 300s", 325}} {
		output(t, helm(t, want.values, "lint", "--strict"))
		objects := render(t, want.values)
		config, pod := objects["ConfigMap"].Get(`data.gateway\.yaml`).Str, objects["StatefulSet"].Get("spec.template.spec")
		output(t, harness.Command(t.TempDir(), secret, "check", "--config", write(t, "gateway.yaml", config)))

		if grace := pod.Get("terminationGracePeriodSeconds").Int(); grace != want.grace || !strings.Contains(config, want.drain) {
			t.Errorf("the pod has %d s for the drain of:\n%s", grace, config)
		}
		claim := objects["StatefulSet"].Get("spec.volumeClaimTemplates.0.metadata.name").Raw
		if mount := pod.Get("containers.0.volumeMounts.#(name==" + claim + ").mountPath").Str; !strings.Contains(config, "data_dir: "+mount+"\n") {
			t.Errorf("the volume at %q does not hold the spool", mount)
		}
		if objects["PodDisruptionBudget"].Exists() != (want.values == fleetValues) {
			t.Error("want a disruption budget for replicas only")
		}
	}
}

func TestTheChartsProbesNeedNoKey(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, "providers: [{name: demo, type: demo}]\nkeys: [{name: shop, key: not-the-probes}]")
	for _, probe := range []string{"startup", "liveness", "readiness"} {
		g.Do("GET", render(t, leastValues)["StatefulSet"].Get("spec.template.spec.containers.0."+probe+"Probe.httpGet.path").Str, "").Want(200)
	}
}

func TestTheChartNamesWhatItsValuesLack(t *testing.T) {
	t.Parallel()
	for values, cause := range map[string]string{
		"secretName: keys": "image must", "image: drover:1": "secretName must",
		leastValues + "replicas: 2": "config.redis.url", leastValues + "config: {tls: {cert_file: a}}": "Ingress",
	} {
		wantFailure(t, helm(t, values, "template", "drover"), cause)
	}
}
