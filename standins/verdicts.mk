# Two builds of the pairs of functions that the sweep's verdicts are tested on, as objects for each machine.
VERDICTS = ../tests/samples/verdicts
VERDICT_MACHINES = gba ps2 arm armeb aarch64
VERDICT_BUILDS = $(foreach build,$(VERDICT_MACHINES) gba-stripped,$(VERDICTS)/$(build)-original.o $(VERDICTS)/$(build)-rebuilt.o)

all: $(VERDICT_BUILDS)

VERDICTS-gba = $(GBA) -DHARDWARE=0x04000000
VERDICTS-ps2 = $(EE) -DHARDWARE=0x10000000
VERDICTS-arm = arm-linux-gnueabi-gcc $(COMMON) -fno-pie
VERDICTS-armeb = $(ARMEB) -fno-pie
VERDICTS-aarch64 = aarch64-linux-gnu-gcc $(COMMON) -fno-pie
VERDICT_FLAGS = -Wno-uninitialized -Wno-maybe-uninitialized -fno-asynchronous-unwind-tables -fno-ipa-icf \
    $(if $(findstring stripped,$@),,-g -gno-record-gcc-switches -fdebug-prefix-map=$(CURDIR)=. -fdebug-prefix-map=../tests=tests) \
    $(if $(findstring rebuilt,$@),-DREBUILT -O1 $(if $(findstring gba,$@),-marm))

$(VERDICT_BUILDS): $(VERDICTS)/%.o: $(VERDICTS).c
	mkdir -p $(@D)
	$(VERDICTS-$(firstword $(subst -, ,$*))) $(VERDICT_FLAGS) -c -o $@ $<
