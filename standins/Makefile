# Rebuilds the stand-ins byte for byte with Debian 12's cross compilers: see docs/stand-ins.md.
COMMON = -std=c11 -Wall -Wextra -Werror -ffreestanding -nostdlib -fno-ident -ffunction-sections -fdata-sections \
         -Wl,--build-id=none
OPTIMISE = -O2
OUT = .

GBA = arm-none-eabi-gcc $(COMMON) $(OPTIMISE) -mcpu=arm7tdmi -mthumb -mthumb-interwork -fcall-used-r4 -ffixed-r9

all: $(OUT)/golden_sun/stand-in.elf

$(OUT)/golden_sun/stand-in.elf: $(wildcard golden_sun/*.[chs]) golden_sun/link.ld
	mkdir -p $(@D)
	$(GBA) -T golden_sun/link.ld -Wl,-n,-x,--no-warn-rwx-segments -o $@ $(sort $(filter %.c %.s,$^))
	chmod -x $@
