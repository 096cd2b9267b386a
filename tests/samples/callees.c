/* Routines that call hooks, free blocks and pass structs. With -DWRONG, most of them have one fault each. */
#define ROUTINE __attribute__((noipa, used))
#ifdef WRONG
#define IS_WRONG 1
#else
#define IS_WRONG 0
#endif

const char mark[] __attribute__((used)) = "TWINRUN STAND-IN";

typedef struct Node {
    int value;
    int spare;
    struct Node *next;
} Node;

typedef struct {
    unsigned char kind; /* Three bytes of padding follow. */
    int count;
    Node *owner;
} Tag;

int scene = -1, busy;
Node *list;

/* The tests hook these. */
ROUTINE void load_scene(void) {}
ROUTINE void *allocate(unsigned long size) { return (char *)0 + size; }
ROUTINE void release(void *block) { __asm__ volatile("" : : "r"(block)); }
ROUTINE void forget(Node *node) { __asm__ volatile("" : : "r"(node)); }
ROUTINE int search(short *found) { return *found = 0; }
ROUTINE int subtract(int a, int b) { return (unsigned)a - b; }

/* What a skipped routine could read. */
ROUTINE void enter(int id) {
    if (!IS_WRONG)
        scene = id;
    busy = 1;
    load_scene();
    scene = id;
    busy = 0;
}
ROUTINE void flash(Node *node) {
    node->value = IS_WRONG ? 3 : 1;
    load_scene();
    node->value = 2;
}
ROUTINE void lend(int value) {
    Node *node = allocate(sizeof(Node));
    node->value = IS_WRONG ? ~value : value;
    node->next = 0;
    list = node;
    load_scene();
    list = 0;
    release(node);
}

/* Using a block after freeing it. Each returns its argument. */
static inline volatile Node *freed_node(int value) {
    volatile Node *node = allocate(sizeof(Node));
    node->value = value;
    release((Node *)node);
    return node;
}
ROUTINE int read_late(int value) {
    volatile Node *node = freed_node(value);
    return IS_WRONG ? node->value : value;
}
ROUTINE int read_idly(int value) {
    volatile Node *node = freed_node(value);
    if (IS_WRONG)
        (void)node->value;
    return value;
}
ROUTINE int write_late(int value) {
    volatile Node *node = freed_node(value);
    if (IS_WRONG)
        node->value = value;
    return value;
}
ROUTINE int pass_dangling(int value) {
    forget(list = (Node *)freed_node(value));
    return value;
}

ROUTINE Tag retag(Tag tag, int count) {
    Tag changed;
    changed.kind = tag.kind + 1;
    changed.count = IS_WRONG ? tag.count : count;
    changed.owner = tag.owner;
    return changed;
}

ROUTINE int last_found(void) {
    short found[14];
    int count = search(found);
    return count ? found[count - 1] : 0;
}
ROUTINE int subtract_five(int a) { return (unsigned)subtract(a, 5) + 1; }
