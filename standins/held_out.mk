# The held-out routines that bench/held_out.py measures, built once for each machine.
HELD_OUT = ../tests/held_out
HELD_OUT_BUILDS = $(foreach machine,gba ps2 arm aarch64,$(HELD_OUT)/$(machine).elf)
HELD_OUT_PROCESS = $(COMMON) -static -fno-pie -no-pie -fno-asynchronous-unwind-tables -Wl,-z,max-page-size=0x1000

HELD_OUT-gba = $(GBA) -T $(HELD_OUT)/console.ld -Wl,-Ttext=0x08000000,-Tbss=0x02000000
HELD_OUT-ps2 = $(EE) -T $(HELD_OUT)/console.ld -Wl,-Ttext=0x00100000,-Tbss=0x00200000
HELD_OUT-arm = arm-linux-gnueabi-gcc $(HELD_OUT_PROCESS) -marm -march=armv7ve+fp -mfloat-abi=softfp
HELD_OUT-aarch64 = aarch64-linux-gnu-gcc $(HELD_OUT_PROCESS)

all: $(HELD_OUT_BUILDS)

# Multiplies are not fused with additions, so that one port serves every machine with IEEE floats.
$(HELD_OUT_BUILDS): $(HELD_OUT)/%.elf: $(addprefix $(HELD_OUT)/,system.c battle.c field.c menus.c game.h console.ld)
	$(HELD_OUT-$*) -ffp-contract=off -Wl,-S,-e,Random -o $@ $(filter %.c,$^) $(if $(filter gba,$*),-lgcc)
