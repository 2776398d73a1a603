/* Calls from Python into loaded C. library/calls.py describes each function, and is asked about
 * every argument that is not a plain number or a fitting array. */

typedef struct object object;
typedef __PTRDIFF_TYPE__ count;
typedef struct {
    void *start;
    object *owner;
    count size, item_size;
    int is_read_only, dimensions;
    const char *format;
    void *unused[4];
} buffer;

#pragma GCC visibility push(default)
extern object _Py_NoneStruct;
count PyDict_Size(object *);
long long PyLong_AsLongLongAndOverflow(object *, int *);
double PyFloat_AsDouble(object *);
int PyObject_GetBuffer(object *, buffer *, int);
void PyBuffer_Release(buffer *), PyErr_Clear(void), Py_IncRef(object *), Py_DecRef(object *);
void *PyEval_SaveThread(void), PyEval_RestoreThread(void *);
object *PyList_New(count), *PyErr_Occurred(void);
object *PyLong_FromLongLong(long long), *PyLong_FromUnsignedLongLong(unsigned long long);
object *PyBool_FromLong(long), *PyFloat_FromDouble(double);
object *PyBytes_FromStringAndSize(char *, count);
object *PyObject_CallMethod(object *, const char *, const char *, ...);
object *__ourocc_call(object *, object *, object *);
/* Where an object's own fields begin, and a tuple's items. Asking would be a third of a call. */
count __ourocc_offsets[2];
#pragma GCC visibility pop

#define FIELD(type, owner, which) ((type *)((char *)(owner) + __ourocc_offsets[which]))

enum kind { OTHER, NOTHING, TRUTH, INTEGER, REAL, ARRAY };

struct part { /* an argument or the result */
    int kind, offset, size, flags; /* an array's flags are those to ask for its buffer with */
    int item_size, alignment;
    long long least, most;
    char formats[8]; /* how an array's format may begin; empty for any */
};

struct function {
    void *address; /* for ctypes */
    void (*enter)(char *frame);
    object *helper;
    int count, frame_size, is_brief, needs_helper;
    struct part result, parameters[];
};

typedef long long __attribute__((may_alias)) integer;
typedef float __attribute__((may_alias)) single;
typedef double __attribute__((may_alias)) real;
typedef void *__attribute__((may_alias)) pointer;

static int fits(const struct part *part, const buffer *view)
{
    const char *format = view->format ? view->format : "B", *choice = part->formats;
    format += *format == '@' || *format == '=' || *format == '<';
    if (!view->dimensions || (count)view->start & (part->alignment - 1))
        return 0;
    while (*choice && *choice != *format)
        choice++;
    return !part->formats[0] || (*choice && view->item_size == part->item_size);
}

/* An array's buffer is held in `view`. */
static inline int take(const struct part *part, object *argument, char *to, buffer *view)
{
    if (part->kind == INTEGER || part->kind == TRUTH) {
        int overflows;
        long long number = *(integer *)to = PyLong_AsLongLongAndOverflow(argument, &overflows);
        if (overflows || number < part->least || number > part->most)
            return 0;
        return number != -1 || !PyErr_Occurred();
    }
    if (part->kind == REAL) {
        double number = PyFloat_AsDouble(argument);
        if (part->size == sizeof(float))
            *(single *)to = number;
        else
            *(real *)to = number;
        return number != -1 || !PyErr_Occurred();
    }
    if (part->kind != ARRAY || PyObject_GetBuffer(argument, view, part->flags))
        return 0;
    *(pointer *)to = view->start;
    if (fits(part, view))
        return 1;
    PyBuffer_Release(view);
    return 0;
}

/* The helper gives the argument's bytes, and puts in `kept` what to check after the call. */
static int ask(const struct function *f, int index, object *argument, char *to, object **kept)
{
    buffer view;
    PyErr_Clear();
    if (!*kept && !(*kept = PyList_New(0)))
        return 0;
    object *value = PyObject_CallMethod(f->helper, "convert", "iOO", index, argument, *kept);
    int is_done = value && !PyObject_GetBuffer(value, &view, 0);
    if (is_done) {
        for (int at = 0; at < f->parameters[index].size; at++)
            to[at] = ((char *)view.start)[at];
        PyBuffer_Release(&view);
    }
    Py_DecRef(value);
    return is_done;
}

static inline object *give(const struct part *part, char *from)
{
    if (part->kind == NOTHING)
        return Py_IncRef(&_Py_NoneStruct), &_Py_NoneStruct;
    if (part->kind == TRUTH)
        return PyBool_FromLong(*from);
    if (part->kind == REAL)
        return PyFloat_FromDouble(part->size == sizeof(float) ? *(single *)from : *(real *)from);
    if (part->kind != INTEGER)
        return PyBytes_FromStringAndSize(from, part->size);
    int spare = 64 - 8 * part->size;
    unsigned long long bits = (unsigned long long)*(integer *)from << spare;
    return part->least ? PyLong_FromLongLong((long long)bits >> spare)
                       : PyLong_FromUnsignedLongLong(bits >> spare);
}

/* `self` is a ctypes function pointer. Its first field is its memory, where its description is. */
object *__ourocc_call(object *self, object *arguments, object *keywords)
{
    const struct function *f = *FIELD(void *, self, 0);
    count given = *FIELD(count, arguments, 0), named = keywords ? PyDict_Size(keywords) : 0;
    if (given != f->count || named)
        return PyObject_CallMethod(f->helper, "miscount", "nn", given, named);

    _Alignas(64) char frame[f->frame_size];
    buffer views[f->count + 1], *view = views;
    object *kept = 0, *result = 0;
    int index = 0;
    for (; index < f->count; index++) {
        const struct part *part = &f->parameters[index];
        object *argument = FIELD(object *, arguments, 1)[index];
        if (take(part, argument, frame + part->offset, view))
            view += part->kind == ARRAY;
        else if (!ask(f, index, argument, frame + part->offset, &kept))
            break;
    }
    if (index == f->count) {
        void *thread = f->is_brief ? 0 : PyEval_SaveThread();
        f->enter(frame);
        if (thread)
            PyEval_RestoreThread(thread);
        result = give(&f->result, frame + f->result.offset);
    }
    if (result && (kept || f->needs_helper))
        result = PyObject_CallMethod(f->helper, "finish", "NO", result, kept ?: &_Py_NoneStruct);
    while (view != views)
        PyBuffer_Release(--view);
    if (kept)
        Py_DecRef(kept);
    return result;
}
