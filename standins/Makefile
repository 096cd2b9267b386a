# Rebuilds the stand-ins and the tests' samples byte for byte: see docs/stand-ins.md.
COMMON = -std=c11 -Wall -Wextra -Werror -O2 -ffreestanding -nostdlib -fno-ident -ffunction-sections \
         -fdata-sections -fno-strict-aliasing -fno-stack-protector -Wl,--build-id=none
# Copied loops and threaded jumps add branches that can go only one way.
PLAIN_BRANCHES = -fno-tree-ch -fno-thread-jumps -fno-tree-dominator-opts -freorder-blocks-algorithm=simple

GBA = arm-none-eabi-gcc $(COMMON) -mcpu=arm7tdmi -mthumb -mthumb-interwork -Wl,-n,-x,--no-warn-rwx-segments
EE = mipsel-linux-gnu-gcc $(COMMON) -march=r5900 -mabi=eabi -mgp64 -mlong32 -mhard-float -msingle-float \
     -mno-abicalls -fno-pic -no-pie -G0 -fno-math-errno -mno-check-zero-division -ffp-contract=off -static -Wl,-n

SAMPLES = $(addprefix ../tests/samples/,gba.elf gba-Os.elf gba-arm.elf gba-O0.elf gba-changed.elf ps2.elf ps2-O0.elf)

MOVED = $(addprefix ../tests/samples/,moved.elf moved-O0.elf moved-changed.elf)

all: hack/stand-in.elf $(SAMPLES) $(MOVED)
	chmod -x $^ hack/*.PRG

include $(wildcard */rules.mk)

# Split as the game is: the overlays' bytes go to files of their own, and their sections stay, empty.
hack/stand-in.elf: $(wildcard hack/*.[chS]) hack/link.ld.in
	mipsel-linux-gnu-cpp -P -undef hack/link.ld.in -o $@.ld
	$(EE) $(PLAIN_BRANCHES) -T $@.ld -Wl,--no-check-sections -o $@.whole $(sort $(filter %.c %.S,$^))
	mipsel-linux-gnu-objcopy -O binary -j gcmn.prg $@.whole hack/GCMN.PRG
	mipsel-linux-gnu-objcopy -O binary -j other.prg $@.whole hack/OTHER.PRG
	python3 hack/split.py $@.whole $@
	rm $@.ld $@.whole

FLAGS-Os = -Os
FLAGS-O0 = -O0
FLAGS-arm = -marm
FLAGS-changed = -O0 -DBONUS=8
variant = $(FLAGS$(subst $(firstword $(subst -, ,$(basename $(@F)))),,$(basename $(@F))))

$(filter ../tests/samples/gba%,$(SAMPLES)): ../tests/samples/samples.c ../tests/samples/gba.ld
	$(GBA) $(variant) -T $(word 2,$^) -o $@ $< -lgcc

# The other builds have every routine and global at another address, and ARM code for Thumb.
$(MOVED): ../tests/samples/moved.c ../tests/samples/gba.ld
	$(GBA) $(variant) $(if $(variant),-marm -DSHIFTED) -T $(word 2,$^) -o $@ $<

$(filter ../tests/samples/ps2%,$(SAMPLES)): ../tests/samples/samples.c ../tests/samples/ps2.ld
	$(EE) $(variant) -T $(word 2,$^) -o $@ $<
