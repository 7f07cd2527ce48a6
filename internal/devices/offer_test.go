package devices

import (
	"slices"
	"strings"
	"testing"
)

const (
	nvidiaPlatform = "NVIDIA CUDA"
	amdPlatform    = "AMD Accelerated Parallel Processing"
)

// host has a CPU device on platform 0, as many machines do, and then GPUs.
func host(platform string, gpus int, env ...string) Inventory {
	inv := Inventory{Devices: []Device{{Name: "pthread", Kind: CPU, Platform: "PoCL"}}}
	for i := range gpus {
		inv.Devices = append(inv.Devices, Device{Name: "Model 100", Kind: GPU, Platform: platform, PlatformIndex: 1, Index: i})
	}
	inv.restrict(env)
	return inv
}

func indexes(list []Device) []int {
	var found []int
	for _, d := range list {
		found = append(found, d.Index)
	}
	return found
}

func TestRanksShareGPUsInTurn(t *testing.T) {
	inv := host(nvidiaPlatform, 2)
	for rank := range 5 {
		if own := inv.inTurn(rank, 1); len(own) != 1 || own[0].Kind != GPU || own[0].Index != rank%2 {
			t.Errorf("rank %d has %v", rank, own)
		}
	}
	if own := host("", 0).inTurn(3, 1); own[0].Kind != CPU {
		t.Errorf("without a GPU: %v", own)
	}
}

func TestCPUDevicesAreOfferedOnlyWhereNoHostHasAGPU(t *testing.T) {
	offers, warning := Offers([]Inventory{host("", 0), host(nvidiaPlatform, 2)})
	if len(offers[0].Devices) != 0 || len(offers[1].Devices) != 2 || warning != "" {
		t.Errorf("got %v, %q", offers, warning)
	}
	if offers, warning = Offers([]Inventory{host("", 0)}); len(offers[0].Devices) != 1 || warning == "" {
		t.Errorf("got %v, %q", offers, warning)
	}
}

func TestRestrictions(t *testing.T) {
	for _, test := range []struct {
		platform, env string
		want          []int // of the GPUs
	}{
		{nvidiaPlatform, "GORUN_DEVICES=1:0,1:2", []int{0, 2}},
		{nvidiaPlatform, "GORUN_DEVICES=GPU", []int{0, 1, 2}},
		{nvidiaPlatform, "GORUN_DEVICES=nvidia", []int{0, 1, 2}},
		{nvidiaPlatform, "GORUN_DEVICES=cpu", nil},
		{nvidiaPlatform, "GORUN_DEVICES=1", nil},
		{nvidiaPlatform, "HIP_VISIBLE_DEVICES=1", []int{0, 1, 2}},
		{amdPlatform, "HIP_VISIBLE_DEVICES=1", []int{1}},
		{amdPlatform, "CUDA_VISIBLE_DEVICES=0,2", []int{0, 2}},
		{amdPlatform, "GPU_DEVICE_ORDINAL=3,5,7 HIP_VISIBLE_DEVICES=5", []int{1}},
	} {
		if got := indexes(host(test.platform, 3, strings.Fields(test.env)...).fast()); !slices.Equal(got, test.want) {
			t.Errorf("%s under %s: %v, want %v", test.platform, test.env, got, test.want)
		}
	}
}

func TestARanksMasksStayInsideTheHosts(t *testing.T) {
	for _, test := range []struct {
		platform, env string
		take          []int
		want          string
	}{
		{nvidiaPlatform, "", []int{2}, "CUDA_VISIBLE_DEVICES=2"},
		{nvidiaPlatform, "CUDA_VISIBLE_DEVICES=4,GPU-ab12,7", []int{1, 2}, "CUDA_VISIBLE_DEVICES=GPU-ab12,7"},
		{nvidiaPlatform, "GORUN_DEVICES=1:1,1:2", []int{0}, "CUDA_VISIBLE_DEVICES=1"},
		{nvidiaPlatform, "", nil, "CUDA_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES= GORUN_GPUS_PER_RANK=0"},
		{amdPlatform, "ROCR_VISIBLE_DEVICES=4,5,6,7 GPU_DEVICE_ORDINAL=1,2,3", []int{1, 2},
			"ROCR_VISIBLE_DEVICES=6,7 GPU_DEVICE_ORDINAL=0,1 HIP_VISIBLE_DEVICES=0,1 CUDA_VISIBLE_DEVICES=0,1"},
	} {
		env := strings.Fields(test.env)
		offers, _ := Offers([]Inventory{host(test.platform, 3, env...)})
		settings := offers[0].Environment(test.take)
		for _, want := range strings.Fields(test.want) {
			if !slices.Contains(settings, want) {
				t.Errorf("under %q: no %s in %q", test.env, want, settings)
			}
		}
		// The driver now shows only the rank's GPUs, and the allow-list must keep exactly those.
		if seen := host(test.platform, len(test.take), append(env, settings...)...); len(seen.Devices) != len(test.take) || len(seen.fast()) != len(test.take) {
			t.Errorf("under %q the rank sees %v", settings, seen.Devices)
		}
	}
}
