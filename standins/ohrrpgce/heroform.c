/* The stand-in's four routines for hero formations. */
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
    for (int n = 0; n < 4; n++)
        slots[n] = (Slot){n, 16 + 8 * n, 40 + 20 * n};
}

static void load_slot(Document *document, Node *node, Slot *slots, int form) {
    char text[96];
    String line = {text, 0, 0};
    int n = integer(node), stance_name = intern(document, "stance");
    if (n < 0 || n > 3) {
        sprintf(text, "form %d slot %d is invalid", form, n);
        DEBUG(&line);
        return;
    }
    for (Node *stance = children(document, node); stance; stance = stance->next) {
        if (stance->name != stance_name)
            continue;
        if (integer(stance)) {
            sprintf(text, "form %d slot %d nonzero stance is not allowed (%lld)", form, n, integer(stance));
            DEBUG(&line);
            continue;
        }
        children(document, stance);
        Node *x = child_named(document, stance, "x"), *y = child_named(document, stance, "y");
        slots[n].id = -1;
        if (x)
            slots[n].x = integer(x);
        if (y)
            slots[n].y = integer(y);
    }
}

EXPORT void LOAD_HERO_FORMATION(Slot *slots, int form) {
    DEFAULT_HERO_FORMATION(slots);
    Document *document = open_lazily();
    if (!document)
        return;
    int slot_name = intern(document, "slot"), form_name = intern(document, "form");
    intern(document, "stance");
    for (Node *node = children(document, document->root); node; node = node->next)
        if (node->name == form_name && (int)integer(node) == form)
            for (Node *slot = children(document, node); slot; slot = slot->next)
                if (slot->name == slot_name)
                    load_slot(document, slot, slots, form);
}

EXPORT int LAST_HERO_FORMATION_ID(void) {
    Document *document = open_lazily();
    if (!document)
        return 0;
    int last = 0, form_name = intern(document, "form");
    for (Node *node = children(document, document->root); node; node = node->next)
        if (node->name == form_name && (int)integer(node) > last)
            last = integer(node);
    return last;
}

static void fill_form(Document *document, Node *form, const Slot *slots) {
    form->children = NULL;
    form->count = 0;
    for (int n = 0; n < 4; n++) {
        Node *stance = append(document, append(document, form, "slot", n), "stance", 0);
        append(document, stance, "x", slots[n].x);
        append(document, stance, "y", slots[n].y);
    }
}

static Document *new_document(void) {
    DEBUGINFO(&(String){"starting a new file", 0, 0});
    Document *document = calloc(1, sizeof *document);
    document->names[document->name_count++] = "";
    document->root = calloc(1, sizeof *document->root);
    document->root->name = intern(document, "heroforms");
    return document;
}

EXPORT void SAVE_HERO_FORMATION(const Slot *slots, int form) {
    char buffers[2][64];
    String path = path_of(buffers[0], ""), temporary = path_of(buffers[1], ".tmp");
    Document *document = load_document(path.text, 0);
    if (!document)
        document = new_document();
    int found = 0, form_name = intern(document, "form");
    for (Node *node = document->root->children; node; node = node->next)
        if (node->name == form_name && (int)integer(node) == form) {
            fill_form(document, node, slots);
            found = 1;
        }
    if (!found)
        fill_form(document, append(document, document->root, "form", form), slots);

    File *file = BUFFERED_OPEN(&temporary);
    save_document(document, file);
    BUFFERED_CLOSE(file);
    SAFEKILL(&path);
    LOCAL_FILE_MOVE(&temporary, &path);
    send_lump_modified_msg(path.text);
}
