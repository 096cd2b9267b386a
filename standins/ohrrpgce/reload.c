/* The stand-in's reader and writer of RELOAD documents. It never frees anything. */
#include "engine.h"

static int read_byte(Document *document) { return document->at < document->size ? document->data[document->at++] : -1; }

static void read_bytes(Document *document, void *to, int size) {
    for (int n = 0, byte; n < size && (byte = read_byte(document)) >= 0; n++)
        ((uint8_t *)to)[n] = byte;
}

static int read_vli(Document *document) {
    int first = read_byte(document), byte = first, value = first & 0x3F;
    for (int shift = 6; byte >= 0x80; shift += 7) {
        byte = read_byte(document);
        value |= (uint64_t)(byte & 0x7F) << shift;
    }
    return byte < 0 ? 0 : first & 0x40 ? -value : value;
}

static char *read_string(Document *document, int *length) {
    *length = read_vli(document);
    char *text = calloc(*length + 1, 1);
    read_bytes(document, text, *length);
    return text;
}

static Node *read_node(Document *document);

/* Returns whether all of them could be read. */
static int read_children(Document *document, Node *parent) {
    Node **link = &parent->children;
    for (int n = 0; n < parent->count; n++, link = &(*link)->next)
        if (!(*link = read_node(document)))
            return 0;
    return 1;
}

/* Returns NULL for a damaged node. A lazy document steps over the children. */
static Node *read_node(Document *document) {
    Node *node = calloc(1, sizeof *node);
    int size = 0;
    read_bytes(document, &size, 4);
    int end = document->at + size;
    unsigned name = (uint16_t)read_vli(document), type = read_byte(document);
    node->name = name < (unsigned)document->name_count ? name : 0;
    node->type = type;
    if (type > STRING)
        return NULL;
    if (type == STRING) {
        node->text = read_string(document, &node->length);
    } else if (type == DOUBLE) {
        read_bytes(document, &node->real, 8);
    } else if (type != NONE) {
        int width = 1 << (type - 1), spare = 64 - 8 * width;
        read_bytes(document, &node->integer, width);
        node->integer = (int64_t)((uint64_t)node->integer << spare) >> spare;
        node->type = INTEGER;
    }
    node->count = read_vli(document);
    if (!document->lazy)
        return read_children(document, node) && document->at == end ? node : NULL;
    node->first_child = document->at;
    document->at = end;
    return node;
}

Document *load_document(const char *path, int lazy) {
    File *file = fopen(path, "rb");
    if (!file)
        return NULL;
    Document *document = calloc(1, sizeof *document);
    fseek(file, 0, 2);
    document->size = ftell(file);
    document->data = calloc(document->size, 1);
    fseek(file, 0, 0);
    fread(document->data, 1, document->size, file);
    fclose(file);

    struct __attribute__((packed)) { uint32_t magic; uint8_t version; int size, table; } header = {0};
    read_bytes(document, &header, sizeof header);
    if (header.magic != 0x444C4552 || header.version != 1 || header.size != sizeof header)
        return NULL;
    document->lazy = lazy;
    document->at = header.table;
    document->name_count = read_vli(document) + 1;
    document->names[0] = "";
    for (int n = 1, length; n < document->name_count; n++)
        document->names[n] = read_string(document, &length);
    document->at = sizeof header;
    document->root = read_node(document);
    return document->root ? document : NULL;
}

/* Returns a name's first index, or the count of names if the table lacks it. */
static int find(Document *document, const char *name) {
    int n = 0;
    while (n < document->name_count && !(document->names[n][0] == name[0] && !strcmp(document->names[n], name)))
        n++;
    return n;
}

int intern(Document *document, const char *name) {
    int n = find(document, name);
    if (n == document->name_count)
        document->names[document->name_count++] = name;
    return n;
}

/* Reads the children of a lazy document's node. Call it once for each node. */
Node *children(Document *document, Node *parent) {
    document->at = parent->first_child;
    read_children(document, parent);
    return parent->children;
}

/* Among ten children or more, the engine compares indexes and not texts. A missing name has index 0. */
Node *child_named(Document *document, Node *parent, const char *name) {
    int index = find(document, name);
    index *= index < document->name_count;
    Node *child = parent->children;
    while (child && (parent->count < 10 ? strcmp(document->names[child->name], name) : child->name != index))
        child = child->next;
    return child;
}

Node *append(Document *document, Node *parent, const char *name, int value) {
    Node *node = calloc(1, sizeof *node), **link = &parent->children;
    *node = (Node){.name = intern(document, name), .type = INTEGER, .integer = value};
    while (*link)
        link = &(*link)->next;
    parent->count++;
    return *link = node;
}

/* FreeBASIC's VALINT: &h, &o, &b or a lone & chooses the base. */
static int leading_integer(const char *text) {
    while (*text == ' ')
        text++;
    if (*text != '&')
        return strtoul(text, NULL, 10);
    int letter = *++text | 0x20, base = letter == 'h' ? 16 : letter == 'b' ? 2 : 8;
    unsigned value = 0;
    for (text += base != 8 || letter == 'o';; text++) {
        unsigned digit = *text <= '9' ? *text - '0' : (*text | 0x20) - 'a' + 10;
        if (digit >= (unsigned)base)
            return value;
        value = value * base + digit;
    }
}

int64_t integer(const Node *node) {
    return node->type == STRING   ? leading_integer(node->text)
           : node->type == DOUBLE ? llrint(node->real)
                                  : node->integer;
}

/* Each writer returns the end of what it has written. */
static uint8_t *write_bytes(uint8_t *out, const void *data, unsigned size) {
    for (unsigned n = 0; n < size; n++)
        *out++ = ((const uint8_t *)data)[n];
    return out;
}

static uint8_t *write_vli(uint8_t *out, unsigned value) {
    for (unsigned bits = 6; value >> bits; value >>= bits, bits = 7)
        *out++ = 0x80 | (value & ((1 << bits) - 1));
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
    for (const Node *child = node->children; child; child = child->next)
        out = write_node(out, child);
    int size = out - start - 4;
    write_bytes(start, &size, 4);
    return out;
}

void save_document(Document *document, File *file) {
    uint8_t buffer[8192], *out;
    BUFFERED_WRITE(file, "RELD\1\15\0\0\0\0\0\0", 13);
    BUFFERED_WRITE(file, buffer, write_node(buffer, document->root) - buffer);
    int table = BUFFERED_TELL(file);
    out = write_vli(buffer, document->name_count - 1);
    for (int n = 1; n < document->name_count; n++)
        out = write_string(out, document->names[n], strlen(document->names[n]));
    BUFFERED_WRITE(file, buffer, out - buffer);
    BUFFERED_SEEK(file, 9);
    BUFFERED_WRITE(file, &table, 4);
}
