# The samples of tests/test_solver.py. A "changed" build has a guard that the others lack.
RARE = $(foreach build,gba gba-changed ps2 arm armeb aarch64,../tests/samples/rare-$(build).elf)
RARE_PROCESS = -marm -fPIC -shared -Wl,-z,max-page-size=0x1000
RARE-gba = $(GBA) -Wl,-e,triple -T ../tests/samples/gba.ld
RARE-gba-changed = $(RARE-gba) -DGUARDED
RARE-ps2 = $(EE) -mcheck-zero-division -Wl,-e,triple -T ../tests/samples/ps2.ld
RARE-arm = arm-linux-gnueabi-gcc $(COMMON) $(RARE_PROCESS)
RARE-armeb = $(ARMEB) -ffp-contract=off $(RARE_PROCESS)
RARE-aarch64 = aarch64-linux-gnu-gcc $(COMMON) -ffp-contract=off $(filter-out -marm,$(RARE_PROCESS))

all: $(RARE)

$(RARE): ../tests/samples/rare-%.elf: ../tests/samples/rare.c
	$(RARE-$*) -o $@ $< $(if $(filter gba gba-changed arm,$*),-lgcc)
