package hba2c_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/tensorfile"
)

// The golden files stand for what users have stored, so they are never made again.
// They are of a small run on kitchenSink, stopped at step 8,192 of 16,384.
func golden(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "v1", name+".safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestGoldenFilesStillOpen(t *testing.T) {
	policy, err := hba2c.ReadPolicy(bytes.NewReader(golden(t, "policy")))
	if err != nil {
		t.Fatal(err)
	}
	var a hba2c.Action
	if err := policy.ActMasked(&a, sinkObs, sinkMask); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(a.Discrete, []int{1, 0}) || math.Abs(a.Continuous[0]-151.68) > 1e-2 || a.Continuous[1] != 5 {
		t.Errorf("the policy gives %v", a)
	}
	if spec := policy.Spec(); spec.Name != "kitchen-sink" || spec.Args["taps"] != "2" || !math.IsInf(spec.Observation[0].High[0], 1) {
		t.Errorf("the Spec is %+v", spec)
	}
	trainer := resumed(t, golden(t, "checkpoint"), newKitchenSink, hba2c.ResumeOptions{})
	if value, _ := trainer.Value(sinkObs); trainer.Steps() != 8192 || trainer.NewEpisodes() || math.Abs(value+0.0985) > 1e-3 {
		t.Errorf("the checkpoint opens at step %d, with the value %g", trainer.Steps(), value)
	}
	if result := resultOf(t, trainer, nil); result.Steps != 16384 || !*result.Solved {
		t.Errorf("it ends with %+v", result)
	}
}

func TestSaveAndLoadKeepEveryByte(t *testing.T) {
	policy, path := quickPolicy(t, newKitchenSink), filepath.Join(t.TempDir(), "policy.safetensors")
	if err := policy.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := hba2c.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(bytesOf(t, loaded), bytesOf(t, policy)) {
		t.Error("the loaded policy differs")
	}
}

func TestEveryTruncationAndAlterationIsRefused(t *testing.T) {
	data := golden(t, "policy")
	for i := range data {
		altered := slices.Clone(data)
		altered[i] ^= 1 << (i % 8)
		for what, bad := range map[string][]byte{"cut": data[:i], "altered": altered} {
			if _, err := hba2c.ReadPolicy(bytes.NewReader(bad)); !errors.Is(err, hba2c.ErrDamaged) {
				t.Fatalf("%s at byte %d: %v", what, i, err)
			}
		}
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	data := bytes.Replace(golden(t, "policy"), []byte(`"format_version":"1"`), []byte(`"format_version":"9"`), 1)
	tensorfile.Seal(data)
	if _, err := hba2c.ReadPolicy(bytes.NewReader(data)); !errors.Is(err, hba2c.ErrNewer) || !strings.Contains(err.Error(), "version 9") {
		t.Errorf("got %v", err)
	}
	if _, err := hba2c.ReadPolicy(bytes.NewReader(golden(t, "checkpoint"))); err == nil || !strings.Contains(err.Error(), "checkpoint") {
		t.Errorf("a checkpoint read as a policy: %v", err)
	}
}

// FuzzLoaders seals what it is given, so that it gets past the checksum.
func FuzzLoaders(f *testing.F) {
	for _, name := range []string{"policy", "checkpoint"} {
		data := golden(f, name)
		f.Add(data)
		f.Add(bytes.Replace(data, []byte(`"hidden":"[5,4]"`), []byte(`"hidden":"[999]"`), 1))
		f.Add(bytes.Replace(data, []byte(`\"shape\":[2]`), []byte(`\"shape\":[9]`), 1))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = slices.Clone(data)
		tensorfile.Seal(data)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		policy, _ := hba2c.ReadPolicy(bytes.NewReader(data))
		checkpoint, _ := hba2c.ReadCheckpoint(bytes.NewReader(data))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20+200*uint64(len(data)) {
			t.Fatalf("%d bytes of file took %d of memory", len(data), used)
		}
		if policy != nil {
			var a hba2c.Action
			if policy.ActMasked(&a, sinkObs, sinkMask) == nil && slices.ContainsFunc(a.Continuous, math.IsNaN) {
				t.Fatalf("the policy gives %v", a)
			}
		}
		if checkpoint != nil && checkpoint.Config.Lanes*max(checkpoint.Config.Horizon, 1) < 1000 {
			if trainer, err := hba2c.Resume(checkpoint, newKitchenSink, hba2c.ResumeOptions{Threads: 1}); err == nil {
				trainer.Close()
			}
		}
	})
}
