"""The Game Boy Advance: an ARM7TDMI, its memory map, immediate DMA and the BIOS's arithmetic."""
