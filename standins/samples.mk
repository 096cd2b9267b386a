# The tests' samples. A build is named for its machine, and after a dash for its variant.
SAMPLES = ../tests/samples
GBA_BUILDS = $(addprefix $(SAMPLES)/,gba.elf gba-Os.elf gba-arm.elf gba-O0.elf gba-changed.elf)
PS2_BUILDS = $(addprefix $(SAMPLES)/,ps2.elf ps2-O0.elf)
MOVED = $(addprefix $(SAMPLES)/,moved.elf moved-O0.elf moved-changed.elf)
PROCESSES = $(addprefix $(SAMPLES)/,arm.elf arm-thumb.elf arm-thumb2.elf arm-exe.elf aarch64.elf aarch64-exe.elf)
ARMEB_BUILDS = $(addprefix $(SAMPLES)/,armeb.elf armeb-O0.elf armeb-exe.elf)
AGGREGATES = $(foreach machine,gba ps2 arm armeb aarch64,$(SAMPLES)/aggregates-$(machine).elf)

all: $(GBA_BUILDS) $(PS2_BUILDS) $(MOVED) $(PROCESSES) $(ARMEB_BUILDS) $(AGGREGATES) $(SAMPLES)/libc.so

FLAGS-Os = -Os
FLAGS-O0 = -O0
FLAGS-arm = -marm
FLAGS-changed = -O0 -DBONUS=8
variant = $(FLAGS-$(word 2,$(subst -, ,$(basename $(@F)))))

$(GBA_BUILDS): $(SAMPLES)/samples.c $(SAMPLES)/gba.ld
	$(GBA) $(variant) -T $(word 2,$^) -o $@ $< -lgcc

$(PS2_BUILDS): $(SAMPLES)/samples.c $(SAMPLES)/ps2.ld
	$(EE) $(variant) -T $(word 2,$^) -o $@ $<

# The variants have every routine and global at another address, and ARM code for Thumb.
$(MOVED): $(SAMPLES)/moved.c $(SAMPLES)/gba.ld
	$(GBA) $(variant) $(if $(variant),-marm -DSHIFTED) -T $(word 2,$^) -o $@ $<

# For the arm and aarch64 machines. All but the -exe builds are shared objects.
PROCESS-arm = -marm -fPIC -shared
PROCESS-arm-thumb = -Os -mthumb -fPIC -shared
PROCESS-arm-thumb2 = -march=armv7-a+fp -mfloat-abi=softfp -mthumb -fPIC -shared
PROCESS-aarch64 = --param case-values-threshold=5 -fPIC -shared
PROCESS-arm-exe = -static -fno-pie -no-pie -Wl,-e,count
PROCESS-aarch64-exe = $(PROCESS-arm-exe)

$(PROCESSES): $(SAMPLES)/samples.c $(SAMPLES)/process.c
	$(if $(findstring aarch64,$@),aarch64-linux-gnu-gcc,arm-linux-gnueabi-gcc) $(COMMON) $(PROCESS-$(basename $(@F))) \
	    -Wl,-z,max-page-size=0x1000 -o $@ $^ -lgcc

PROCESS-armeb = -marm -fPIC -shared
PROCESS-armeb-O0 = -O0 -mthumb -fPIC -shared
PROCESS-armeb-exe = -marm $(PROCESS-arm-exe)

$(ARMEB_BUILDS): $(SAMPLES)/samples.c $(SAMPLES)/process.c
	$(ARMEB) $(PROCESS-$(basename $(@F))) -o $@ $^

# Structs passed by value, as each machine's compiler passes them.
STATIC = -static -fno-pie -no-pie -Wl,-z,max-page-size=0x1000
AGGREGATES-gba = $(GBA) -T $(SAMPLES)/gba.ld
AGGREGATES-ps2 = $(EE) -T $(SAMPLES)/ps2.ld
AGGREGATES-arm = arm-linux-gnueabi-gcc $(COMMON) $(STATIC)
AGGREGATES-armeb = $(ARMEB) $(STATIC)
AGGREGATES-aarch64 = aarch64-linux-gnu-gcc $(COMMON) $(STATIC)

$(AGGREGATES): $(SAMPLES)/aggregates-%.elf: $(SAMPLES)/aggregates.c
	$(AGGREGATES-$*) -fno-asynchronous-unwind-tables -Wl,-e,memcpy -o $@ $<

$(SAMPLES)/libc.so: $(SAMPLES)/libc.c
	arm-linux-gnueabi-gcc $(COMMON) -O1 $(PLAIN_BRANCHES) -march=armv5te -marm -fPIC -shared \
	    -Wl,-z,max-page-size=0x1000 -o $@ $<
