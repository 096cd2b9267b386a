/* PS2 routines that hand values on in the registers of VU0. -DCHANGED plants a fault, and takes other scratch. */
#ifdef CHANGED
#define SECOND_ROW "0"
#define SCRATCH "$vf5"
#else
#define SECOND_ROW "16"
#define SCRATCH "$vf4"
#endif

int set_rows(const unsigned *rows) {
    __asm__ volatile("lqc2 $vf28, 0(%0); lqc2 $vf29, " SECOND_ROW "(%0)" : : "r"(rows) : "memory");
    return 1;
}

void get_row(unsigned *row) {
    __asm__ volatile("vmove.xyzw " SCRATCH "xyzw, $vf28xyzw; sqc2 " SCRATCH ", 0(%0)" : : "r"(row) : "memory");
}
