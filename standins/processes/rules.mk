# The tests' samples for the arm and aarch64 machines. All but the -exe builds are shared objects.
PROCESSES = $(addprefix ../tests/samples/,arm.elf arm-thumb.elf arm-thumb2.elf arm-exe.elf aarch64.elf aarch64-exe.elf)
all: $(PROCESSES)

PROCESS-arm = -marm -fPIC -shared
PROCESS-arm-thumb = -Os -mthumb -fPIC -shared
PROCESS-arm-thumb2 = -march=armv7-a+fp -mfloat-abi=softfp -mthumb -fPIC -shared
PROCESS-aarch64 = --param case-values-threshold=5 -fPIC -shared
PROCESS-arm-exe = -static -fno-pie -no-pie -Wl,-e,count
PROCESS-aarch64-exe = $(PROCESS-arm-exe)

$(PROCESSES): ../tests/samples/samples.c ../tests/samples/process.c
	$(if $(findstring aarch64,$@),aarch64-linux-gnu-gcc,arm-linux-gnueabi-gcc) $(COMMON) $(PROCESS-$(basename $(@F))) \
	    -Wl,-z,max-page-size=0x1000 -o $@ $^ -lgcc
