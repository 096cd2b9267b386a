#include "engine.h"

typedef struct { int id, x, y; } Slot;

EXPORT const char stand_in_mark[] = "TWINRUN STAND-IN";
EXPORT String working_folder __asm__("WORKINGDIR$");

static String path_of(char *buffer, const char *suffix) {
    return (String){buffer, sprintf(buffer, "%s/heroform.reld%s", working_folder.text, suffix), 0};
}

static Document *open_lazily(void) {
    char buffer[64];
    String path = path_of(buffer, "");
    return ISFILE(&path) ? load_document(path.text, 1) : NULL;
}

EXPORT void DEFAULT_HERO_FORMATION(Slot *slots) {
    for (int n = 0; n < 4; n++) slots[n] = (Slot){n, 16 + 8 * n, 40 + 20 * n};
}

static void load_slot(Document *d, Node *node, Slot *slots, int form) {
    char text[96];
    String line = {text, 0, 0};
    int n = integer(node), stance_name = intern(d, "stance");
    if (n < 0 || n > 3) {
        sprintf(text, "form %d slot %d is invalid", form, n);
        DEBUG(&line);
        return;
    }
    for (Node *stance = children(d, node); stance; stance = stance->next) {
        if (stance->name != stance_name) continue;
        if (integer(stance)) {
            sprintf(text, "form %d slot %d nonzero stance is not allowed (%lld)", form, n, integer(stance));
            DEBUG(&line);
            continue;
        }
        children(d, stance);
        Node *x = child_named(d, stance, "x"), *y = child_named(d, stance, "y");
        slots[n].id = -1;
        if (x) slots[n].x = integer(x);
        if (y) slots[n].y = integer(y);
    }
}

EXPORT void LOAD_HERO_FORMATION(Slot *slots, int form) {
    DEFAULT_HERO_FORMATION(slots);
    Document *d = open_lazily();
    if (!d) return;
    int slot_name = intern(d, "slot"), form_name = intern(d, "form");
    intern(d, "stance");
    for (Node *node = children(d, d->root); node; node = node->next)
        if (node->name == form_name && (int)integer(node) == form)
            for (Node *slot = children(d, node); slot; slot = slot->next)
                if (slot->name == slot_name) load_slot(d, slot, slots, form);
}

EXPORT int LAST_HERO_FORMATION_ID(void) {
    Document *d = open_lazily();
    if (!d) return 0;
    int last = 0, form_name = intern(d, "form");
    for (Node *node = children(d, d->root); node; node = node->next)
        if (node->name == form_name && (int)integer(node) > last) last = integer(node);
    return last;
}

static void fill_form(Document *d, Node *form, const Slot *slots) {
    form->children = NULL;
    form->count = 0;
    for (int n = 0; n < 4; n++) {
        Node *stance = append(d, append(d, form, "slot", n), "stance", 0);
        append(d, stance, "x", slots[n].x);
        append(d, stance, "y", slots[n].y);
    }
}

static Document *new_document(void) {
    DEBUGINFO(&(String){"starting a new file", 0, 0});
    Document *d = calloc(1, sizeof *d);
    d->names[d->name_count++] = "";
    d->root = calloc(1, sizeof *d->root);
    d->root->name = intern(d, "heroforms");
    return d;
}

EXPORT void SAVE_HERO_FORMATION(const Slot *slots, int form) {
    char buffers[2][64];
    String path = path_of(buffers[0], ""), temporary = path_of(buffers[1], ".tmp");
    Document *d = load_document(path.text, 0);
    if (!d) d = new_document();
    int found = 0, form_name = intern(d, "form");
    for (Node *node = d->root->children; node; node = node->next)
        if (node->name == form_name && (int)integer(node) == form) {
            fill_form(d, node, slots);
            found = 1;
        }
    if (!found) fill_form(d, append(d, d->root, "form", form), slots);

    File *file = BUFFERED_OPEN(&temporary);
    save_document(d, file);
    BUFFERED_CLOSE(file);
    SAFEKILL(&path);
    LOCAL_FILE_MOVE(&temporary, &path);
    send_lump_modified_msg(path.text);
}
