#include "engine.h"

static int read_byte(Document *d) { return d->at < d->size ? d->data[d->at++] : -1; }

static void read_bytes(Document *d, void *to, int size) {
    for (int n = 0, byte; n < size && (byte = read_byte(d)) >= 0; n++) ((uint8_t *)to)[n] = byte;
}

static int read_vli(Document *d) {
    int first = read_byte(d), byte = first, value = first & 0x3F;
    for (int shift = 6; byte >= 0x80; shift += 7) {
        byte = read_byte(d);
        value |= (uint64_t)(byte & 0x7F) << shift;
    }
    return byte < 0 ? 0 : first & 0x40 ? -value : value;
}

static char *read_string(Document *d, int *length) {
    *length = read_vli(d);
    char *text = calloc(*length + 1, 1);
    read_bytes(d, text, *length);
    return text;
}

static Node *read_node(Document *d);

/* Returns whether all of them could be read. */
static int read_children(Document *d, Node *parent) {
    Node **link = &parent->children;
    for (int n = 0; n < parent->count; n++, link = &(*link)->next)
        if (!(*link = read_node(d))) return 0;
    return 1;
}

static Node *read_node(Document *d) {
    Node *node = calloc(1, sizeof *node);
    int size = 0;
    read_bytes(d, &size, 4);
    int end = d->at + size;
    unsigned name = (uint16_t)read_vli(d), type = read_byte(d);
    node->name = name < (unsigned)d->name_count ? name : 0;
    node->type = type;
    if (type > STRING) return NULL;
    if (type == STRING) {
        node->text = read_string(d, &node->length);
    } else if (type == DOUBLE) {
        read_bytes(d, &node->real, 8);
    } else if (type != NONE) {
        int width = 1 << (type - 1), spare = 64 - 8 * width;
        read_bytes(d, &node->integer, width);
        node->integer = (int64_t)((uint64_t)node->integer << spare) >> spare;
        node->type = INTEGER;
    }
    node->count = read_vli(d);
    if (!d->lazy) return read_children(d, node) && d->at == end ? node : NULL;
    node->first_child = d->at;
    d->at = end;
    return node;
}

Document *load_document(const char *path, int lazy) {
    File *file = fopen(path, "rb");
    if (!file) return NULL;
    Document *d = calloc(1, sizeof *d);
    fseek(file, 0, 2);
    d->size = ftell(file);
    d->data = calloc(d->size, 1);
    fseek(file, 0, 0);
    fread(d->data, 1, d->size, file);
    fclose(file);

    struct __attribute__((packed)) { uint32_t magic; uint8_t version; int size, table; } header = {0};
    read_bytes(d, &header, sizeof header);
    if (header.magic != 0x444C4552 || header.version != 1 || header.size != sizeof header) return NULL;
    d->lazy = lazy;
    d->at = header.table;
    d->name_count = read_vli(d) + 1;
    d->names[0] = "";
    for (int n = 1, length; n < d->name_count; n++) d->names[n] = read_string(d, &length);
    d->at = sizeof header;
    d->root = read_node(d);
    return d->root ? d : NULL;
}

static int find(Document *d, const char *name) {
    int n = 0;
    while (n < d->name_count && !(d->names[n][0] == name[0] && !strcmp(d->names[n], name))) n++;
    return n;
}

int intern(Document *d, const char *name) {
    int n = find(d, name);
    if (n == d->name_count) d->names[d->name_count++] = name;
    return n;
}

/* For a lazy document, once for each node. */
Node *children(Document *d, Node *parent) {
    d->at = parent->first_child;
    read_children(d, parent);
    return parent->children;
}

Node *child_named(Document *d, Node *parent, const char *name) {
    int index = find(d, name);
    index *= index < d->name_count;
    Node *child = parent->children;
    while (child && (parent->count < 10 ? strcmp(d->names[child->name], name) : child->name != index))
        child = child->next;
    return child;
}

Node *append(Document *d, Node *parent, const char *name, int value) {
    Node *node = calloc(1, sizeof *node), **link = &parent->children;
    *node = (Node){.name = intern(d, name), .type = INTEGER, .integer = value};
    while (*link) link = &(*link)->next;
    parent->count++;
    return *link = node;
}

static int leading_integer(const char *text) {
    while (*text == ' ') text++;
    if (*text != '&') return strtoul(text, NULL, 10);
    int letter = *++text | 0x20, base = letter == 'h' ? 16 : letter == 'b' ? 2 : 8;
    unsigned value = 0;
    for (text += base != 8 || letter == 'o';; text++) {
        unsigned digit = *text <= '9' ? *text - '0' : (*text | 0x20) - 'a' + 10;
        if (digit >= (unsigned)base) return value;
        value = value * base + digit;
    }
}

int64_t integer(const Node *node) {
    return node->type == STRING ? leading_integer(node->text) : node->type == DOUBLE ? llrint(node->real) : node->integer;
}

static uint8_t *write_bytes(uint8_t *out, const void *data, unsigned size) {
    for (unsigned n = 0; n < size; n++) *out++ = ((const uint8_t *)data)[n];
    return out;
}

static uint8_t *write_vli(uint8_t *out, unsigned value) {
    for (unsigned bits = 6; value >> bits; value >>= bits, bits = 7) *out++ = 0x80 | (value & ((1 << bits) - 1));
    *out++ = value;
    return out;
}

static uint8_t *write_string(uint8_t *out, const char *text, int length) {
    return write_bytes(write_vli(out, length), text, length);
}

static uint8_t *write_node(uint8_t *start, const Node *node) {
    int type = node->type, width = type == NONE ? 0 : 8;
    uint8_t *out = write_vli(start + 4, node->name);
    if (type == INTEGER) {
        int64_t value = node->integer;
        type = 1 + (value != (int8_t)value) + (value != (int16_t)value) + (value != (int32_t)value);
        width = 1 << (type - 1);
    }
    *out++ = type;
    out = type == STRING ? write_string(out, node->text, node->length) : write_bytes(out, &node->integer, width);
    out = write_vli(out, node->count);
    for (const Node *child = node->children; child; child = child->next) out = write_node(out, child);
    int size = out - start - 4;
    write_bytes(start, &size, 4);
    return out;
}

void save_document(Document *d, File *file) {
    uint8_t buffer[8192], *out;
    BUFFERED_WRITE(file, "RELD\1\15\0\0\0\0\0\0", 13);
    BUFFERED_WRITE(file, buffer, write_node(buffer, d->root) - buffer);
    int table = BUFFERED_TELL(file);
    out = write_vli(buffer, d->name_count - 1);
    for (int n = 1; n < d->name_count; n++) out = write_string(out, d->names[n], strlen(d->names[n]));
    BUFFERED_WRITE(file, buffer, out - buffer);
    BUFFERED_SEEK(file, 9);
    BUFFERED_WRITE(file, &table, 4);
}
