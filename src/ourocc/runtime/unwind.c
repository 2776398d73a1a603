/* The stack unwinder of the Itanium C++ ABI, for static programs: what pthread_exit,
 * cancellation, backtrace and cleanups need. It finds entries through .eh_frame_hdr. */

#include <unwind.h>

#include "runtime.h"

#include "registers.h"

#ifndef DEFER_IF /* there is no other unwinder */
#define DEFER_IF(condition, name, ...)
#endif

/* An odd number, where libgcc's context begins with an aligned address. */
enum { OURS = 0x6f75726f };
#define DEFER(name, ...) DEFER_IF(c->maker != OURS, name, __VA_ARGS__)

struct _Unwind_Context {
    word maker;
    word registers[REGISTERS + 1];
    int was_interrupted; /* the program counter is not a return address */
    word start, handler_data;
    _Unwind_Personality_Fn personality;
};

enum { SAME, UNDEFINED, AT_OFFSET, IS_OFFSET, IN_REGISTER, AT_EXPRESSION, IS_EXPRESSION };
enum { OMITTED = 0xff, MAX_REMEMBERED = 8 };

/* How to get from a frame to its caller. */
typedef struct {
    u8 how[REGISTERS];
    long operand[REGISTERS];
    word frame_register;
    long frame_offset;
    const u8 *frame_expression;
} rules;

typedef struct {
    rules now;
    word return_register, code_scale, arguments_size;
    long data_scale;
    int encoding, is_signal_frame;
} frame;

/* Reading */

static word number(const u8 **at, int is_signed)
{
    word value = 0, shift = 0, byte;
    do {
        byte = *(*at)++;
        value |= shift < 8 * sizeof(word) ? (byte & 0x7f) << shift : 0;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 && shift < 8 * sizeof(word) ? value | (word)-1 << shift : value;
}

static word fixed(const u8 **at, unsigned size, int is_signed)
{
    word value = is_signed && (*at)[size - 1] & 0x80 ? -1 : 0;
    for (unsigned index = size; index--;)
        value = value << 8 | (*at)[index];
    *at += size;
    return value;
}

static word pointer(const u8 **at, int encoding)
{
    if (encoding == OMITTED)
        return 0;
    word place = (word)*at, form = encoding & 7;
    word value = form == 1 ? number(at, encoding & 8)
                           : fixed(at, form ? 1 << (form - 1) : sizeof(word), encoding & 8);
    if (value && (encoding & 0x70) == 0x10)
        value += place;
    return value && encoding & 0x80 ? *(word *)value : value;
}

/* Finding a function's entry */

struct module {
    word base;
    const char *name;
    const struct {
#ifdef __LP64__
        u32 type, flags;
        word offset, address, physical, file_size, size, alignment;
#else
        u32 type, offset, address, physical, file_size, size, flags, alignment;
#endif
    } *segments;
    u16 count;
};

struct search { word address; const u8 *entry; };

__attribute__((visibility("default")))
int dl_iterate_phdr(int (*)(struct module *, word, void *), void *);

static int search_module(struct module *module, word size, void *argument)
{
    struct search *search = argument;
    const u8 *index = 0;
    int is_here = 0;
    for (int n = 0; n < module->count; n++) {
        word start = module->base + module->segments[n].address;
        if (module->segments[n].type == 1 && search->address - start < module->segments[n].size)
            is_here = 1;
        else if (module->segments[n].type == 0x6474e550)
            index = (const u8 *)start;
    }
    if (is_here && index && index[3] == 0x3b) {
        const u8 *at = index + 4;
        pointer(&at, index[1]);
        word low = 0, high = pointer(&at, index[2]);
        const int *rows = (const int *)at;
        while (low < high) {
            word middle = (low + high) / 2;
            if ((word)index + rows[2 * middle] <= search->address)
                low = middle + 1;
            else
                high = middle;
        }
        search->entry = low ? index + rows[2 * low - 1] : 0;
    }
    return is_here;
}

/* Tables that a program hands over, as for code that it has made */

struct table { const u8 *start; struct table *next; };
static struct table *tables;
static char tables_are_locked;

static void lock_tables(void)
{
    while (__atomic_test_and_set(&tables_are_locked, __ATOMIC_ACQUIRE))
        continue;
}

static void unlock_tables(void)
{
    __atomic_clear(&tables_are_locked, __ATOMIC_RELEASE);
}

__attribute__((visibility("default"))) void *malloc(word);
__attribute__((visibility("default"))) void free(void *);

/* `space` is the caller's, and holds at least six words. */
void __register_frame_info(const void *start, void *space)
{
    struct table *table = space;
    lock_tables();
    *table = (struct table){start, tables};
    __atomic_store_n(&tables, table, __ATOMIC_RELAXED);
    unlock_tables();
}

void *__deregister_frame_info(const void *start)
{
    struct table **link = &tables, *table;
    lock_tables();
    while ((table = *link) && table->start != start)
        link = &table->next;
    if (table)
        __atomic_store_n(link, table->next, __ATOMIC_RELAXED);
    unlock_tables();
    return table;
}

void __register_frame(void *start)
{
    void *space = malloc(sizeof(struct table));
    if (!space)
        __builtin_trap();
    __register_frame_info(start, space);
}

void __deregister_frame(void *start)
{
    free(__deregister_frame_info(start));
}

/* Running its instructions */

static void set_rule(rules *now, word number, int how, long operand)
{
    if (number < REGISTERS) {
        now->how[number] = how;
        now->operand[number] = operand;
    }
}

static const u8 *skip_block(const u8 **at)
{
    const u8 *block = *at;
    word size = number(at, 0);
    *at += size;
    return block;
}

static int run(frame *f, const u8 *at, const u8 *end, word address, word stop)
{
    rules *now = &f->now, initial = *now, remembered[MAX_REMEMBERED];
    int depth = 0;
    while (at < end && address <= stop) {
        word code = *at++, n = code & 0x3f;
        /* These begin with a register's number. */
        if (code < 0x40 && 0x7733e0ull >> code & 1)
            n = number(&at, 0);
        switch (code & 0xc0 ? code & 0xc0 : code) {
        case 0x40: address += n * f->code_scale; break;
        case 0x01: address = pointer(&at, f->encoding); break;
        case 0x02: case 0x03: case 0x04:
            address += fixed(&at, 1 << (code - 2), 0) * f->code_scale;
            break;
        case 0x80: case 0x05: case 0x11:
            set_rule(now, n, AT_OFFSET, number(&at, code == 0x11) * f->data_scale);
            break;
        case 0x14: case 0x15:
            set_rule(now, n, IS_OFFSET, number(&at, code == 0x15) * f->data_scale);
            break;
        case 0xc0: case 0x06:
            if (n < REGISTERS)
                set_rule(now, n, initial.how[n], initial.operand[n]);
            break;
        case 0x07: set_rule(now, n, UNDEFINED, 0); break;
        case 0x08: set_rule(now, n, SAME, 0); break;
        case 0x09: set_rule(now, n, IN_REGISTER, number(&at, 0)); break;
        case 0x10: set_rule(now, n, AT_EXPRESSION, (long)skip_block(&at)); break;
        case 0x16: set_rule(now, n, IS_EXPRESSION, (long)skip_block(&at)); break;
        case 0x0a:
            if (depth == MAX_REMEMBERED)
                return 0;
            remembered[depth++] = *now;
            break;
        case 0x0b:
            if (depth == 0)
                return 0;
            *now = remembered[--depth];
            break;
        case 0x0c: case 0x12: case 0x0d:
            now->frame_register = n;
            now->frame_expression = 0;
            if (code != 0x0d)
                now->frame_offset = code == 0x0c ? number(&at, 0) : number(&at, 1) * f->data_scale;
            break;
        case 0x0e: now->frame_offset = number(&at, 0); break;
        case 0x13: now->frame_offset = number(&at, 1) * f->data_scale; break;
        case 0x0f: now->frame_expression = skip_block(&at); break;
        case 0x2e: f->arguments_size = number(&at, 0); break;
        case 0x00: case 0x2d: break; /* a signed return address is stripped in any case */
        default: return 0;
        }
    }
    return 1;
}

static word evaluate(const u8 *at, const word *registers, word first)
{
    word stack[64] = {first}, *top = stack, size = number(&at, 0);
    for (const u8 *end = at + size; at < end && top >= stack && top < stack + 63;) {
        word code = *at++, b = *top, a = top > stack ? top[-1] : 0;
        if (code >= 0x30 && code < 0x50)
            *++top = code - 0x30;
        else if ((code >= 0x70 && code < 0x90) || code == 0x92) {
            word base = registers[(code == 0x92 ? number(&at, 0) : code - 0x70) % REGISTERS];
            *++top = base + number(&at, 1);
        } else if (code >= 0x08 && code < 0x10)
            *++top = fixed(&at, 1 << (code - 8) / 2, code & 1);
        else switch (code) {
        case 0x03: *++top = fixed(&at, sizeof(word), 0); break;
        case 0x06: *top = *(word *)b; break;
        case 0x10: case 0x11: *++top = number(&at, code & 1); break;
        case 0x12: *++top = b; break;
        case 0x13: top--; break;
        case 0x14: *++top = a; break;
        case 0x15: top[1] = top[-(int)*at++], top++; break;
        case 0x16: top[-1] = b, *top = a; break;
        case 0x17: *top = a, top[-1] = top[-2], top[-2] = b; break;
        case 0x19: *top = (long)b < 0 ? -b : b; break;
        case 0x1a: *--top = a & b; break;
        case 0x1b: *--top = (long)a / (long)b; break;
        case 0x1c: *--top = a - b; break;
        case 0x1d: *--top = a % b; break;
        case 0x1e: *--top = a * b; break;
        case 0x1f: *top = -b; break;
        case 0x20: *top = ~b; break;
        case 0x21: *--top = a | b; break;
        case 0x22: *--top = a + b; break;
        case 0x23: *top += number(&at, 0); break;
        case 0x24: *--top = a << b; break;
        case 0x25: *--top = a >> b; break;
        case 0x26: *--top = (long)a >> b; break;
        case 0x27: *--top = a ^ b; break;
        case 0x29: *--top = a == b; break;
        case 0x2a: *--top = (long)a >= (long)b; break;
        case 0x2b: *--top = (long)a > (long)b; break;
        case 0x2c: *--top = (long)a <= (long)b; break;
        case 0x2d: *--top = (long)a < (long)b; break;
        case 0x2e: *--top = a != b; break;
        case 0x28: case 0x2f:
            a = fixed(&at, 2, 1);
            top -= code == 0x28;
            at += code == 0x2f || b ? (long)a : 0;
            break;
        case 0x94: *top = fixed(&(const u8 *){(const u8 *)b}, *at++, 0); break;
        case 0x96: break;
        default: __builtin_trap();
        }
    }
    return *top;
}

static int describe_signal_return(const struct _Unwind_Context *context, frame *f)
{
#ifdef SIGNAL_RETURN
    for (unsigned index = 0; index < sizeof SIGNAL_RETURN - 1; index++)
        if (((const char *)context->registers[PC])[index] != SIGNAL_RETURN[index])
            return 0;
    for (int n = 0; n < SAVED_COUNT; n++)
        set_rule(&f->now, n, AT_OFFSET, SAVED_AT(n));
    f->now.frame_register = STACK;
    f->return_register = REGISTERS - 1;
    set_rule(&f->now, f->return_register, AT_OFFSET, SAVED_PC);
    f->is_signal_frame = 1;
#endif
    return f->is_signal_frame;
}

/* Returns 0 if the entry is for other addresses, and -1 if it cannot be followed. */
static int read_entry(struct _Unwind_Context *context, frame *f, const u8 *entry, word address)
{
    const u8 *entry_end = entry + 4;
    entry_end += fixed(&entry, 4, 0);
    const u8 *at = entry;
    at -= fixed(&entry, 4, 0);
    const u8 *end = at + 4;
    end += fixed(&at, 4, 0);
    int version = at[4], data_encoding = OMITTED;
    const u8 *letters = at += 5;
    while (*at++)
        continue;
    f->code_scale = number(&at, 0);
    f->data_scale = number(&at, 1);
    f->return_register = version == 1 ? *at++ : number(&at, 0);
    _Unwind_Personality_Fn personality = 0;
    if (*letters == 'z') {
        const u8 *field = skip_block(&at);
        number(&field, 0);
        for (const u8 *letter = letters + 1; *letter; letter++) {
            int encoding = *letter == 'R' || *letter == 'L' || *letter == 'P' ? *field++ : 0;
            if (*letter == 'R')
                f->encoding = encoding;
            else if (*letter == 'L')
                data_encoding = encoding;
            else if (*letter == 'P')
                personality = (_Unwind_Personality_Fn)pointer(&field, encoding);
            else if (*letter == 'S')
                f->is_signal_frame = 1;
        }
    }
    word start = pointer(&entry, f->encoding);
    if (address - start >= pointer(&entry, f->encoding & 15)) {
        *f = (frame){0};
        return 0;
    }
    context->start = start;
    context->personality = personality;
    if (*letters == 'z') {
        const u8 *field = skip_block(&entry);
        number(&field, 0);
        context->handler_data = pointer(&field, data_encoding);
    }
    int is_understood = f->return_register < REGISTERS && run(f, at, end, 0, -1)
                        && run(f, entry, entry_end, start, address);
    return is_understood ? 1 : -1;
}

static int read_tables(struct _Unwind_Context *context, frame *f, word address)
{
    int found = 0;
    lock_tables();
    for (const struct table *table = tables; table && !found; table = table->next)
        for (const u8 *entry = table->start; !found && *(const u32 *)entry;) {
            if (((const u32 *)entry)[1]) /* or it is what several entries have in common */
                found = read_entry(context, f, entry, address);
            entry += 4 + *(const u32 *)entry;
        }
    unlock_tables();
    return found;
}

/* Returns as read_entry does. */
static int find_entry(struct _Unwind_Context *context, frame *f)
{
    struct search search = {context->registers[PC] - !context->was_interrupted};
    *f = (frame){0};
    context->start = context->handler_data = 0;
    context->personality = 0;
    if (!context->registers[PC])
        return -1;
    dl_iterate_phdr(search_module, &search);
    int found = search.entry ? read_entry(context, f, search.entry, search.address) : 0;
    if (!found && __atomic_load_n(&tables, __ATOMIC_RELAXED))
        found = read_tables(context, f, search.address);
    return found;
}

/* Learn about the frame that `context` is in. Returns 0 if nothing describes it. */
static int describe(struct _Unwind_Context *context, frame *f)
{
    int found = find_entry(context, f);
    return found ? found > 0 : describe_signal_return(context, f);
}

static void step(struct _Unwind_Context *context, const frame *f)
{
    const struct _Unwind_Context callee = *context;
    const word *old = callee.registers;
    const rules *now = &f->now;
    word base = now->frame_expression ? evaluate(now->frame_expression, old, 0)
                                      : old[now->frame_register] + now->frame_offset;
    context->registers[STACK] = base;
    for (int n = 0; n < REGISTERS; n++) {
        int how = now->how[n];
        word value = now->operand[n];
        if (how >= AT_EXPRESSION)
            value = evaluate((const u8 *)value, old, base);
        else
            value = how == IN_REGISTER ? old[value % REGISTERS] : how == UNDEFINED ? 0 : base + value;
        if (how != SAME)
            context->registers[n] = how == AT_OFFSET || how == AT_EXPRESSION ? *(word *)value : value;
    }
    context->registers[PC] = context->registers[f->return_register];
#ifdef __aarch64__
    /* XPACLRI: only the processor knows how many bits are the signature's. Older ones ignore it. */
    register word address __asm__("x30") = context->registers[PC];
    __asm__("hint #7" : "+r"(address));
    context->registers[PC] = address;
#endif
    context->was_interrupted = f->is_signal_frame;
}

/* The interface */

/* Begin at the caller of the function that this stands in. */
#define BEGIN(context, f)                                                                       \
    struct _Unwind_Context context = {OURS};                                                    \
    frame f;                                                                                    \
    __ourocc_save_registers(context.registers);                                                 \
    if (!describe(&context, &f))                                                                \
        __builtin_trap();                                                                       \
    step(&context, &f)

/* The second phase: run cleanups, up to the frame that handles the exception or until `stop`
 * takes control. Both are noted in the exception, for _Unwind_Resume. */
static _Unwind_Reason_Code clean_up(struct _Unwind_Exception *exception,
                                    struct _Unwind_Context *context, frame *f)
{
    _Unwind_Stop_Fn stop = (_Unwind_Stop_Fn)exception->private_1;
    const word *shadow = 0;
#ifdef READ_SHADOW_STACK /* which does nothing where there is none */
    __asm__ volatile(READ_SHADOW_STACK : "+r"(shadow));
#endif
    for (;; step(context, f)) {
        int is_known = describe(context, f);
        int actions = _UA_CLEANUP_PHASE | (stop ? _UA_FORCE_UNWIND : 0);
        if (stop && stop(1, actions | (is_known ? 0 : _UA_END_OF_STACK), exception->exception_class,
                         exception, context, (void *)exception->private_2) != _URC_NO_REASON)
            return _URC_FATAL_PHASE2_ERROR;
        if (!is_known)
            return stop ? _URC_END_OF_STACK : _URC_FATAL_PHASE2_ERROR;
        /* Keep the shadow stack in step. For a signal, the kernel left 8 bytes there. */
        if (shadow && context->was_interrupted)
            shadow += 8 / sizeof(word);
        else
            while (shadow && *shadow++ != context->registers[PC])
                continue;
        if (!stop && context->registers[STACK] == exception->private_2)
            actions |= _UA_HANDLER_FRAME;
        if (!context->personality)
            continue;
        int answer = context->personality(1, actions, exception->exception_class, exception, context);
        if (answer == _URC_INSTALL_CONTEXT) {
            context->registers[STACK] += f->arguments_size;
            __ourocc_load_registers(context->registers, shadow);
        }
        if (answer != _URC_CONTINUE_UNWIND)
            return _URC_FATAL_PHASE2_ERROR;
    }
}

_Unwind_Reason_Code _Unwind_RaiseException(struct _Unwind_Exception *exception)
{
    BEGIN(context, f);
    for (struct _Unwind_Context probe = context; describe(&probe, &f); step(&probe, &f)) {
        int answer = !probe.personality ? _URC_CONTINUE_UNWIND
            : probe.personality(1, _UA_SEARCH_PHASE, exception->exception_class, exception, &probe);
        if (answer == _URC_HANDLER_FOUND) {
            exception->private_1 = 0;
            exception->private_2 = probe.registers[STACK];
            return clean_up(exception, &context, &f);
        }
        if (answer != _URC_CONTINUE_UNWIND)
            return _URC_FATAL_PHASE1_ERROR;
    }
    return _URC_END_OF_STACK;
}

_Unwind_Reason_Code _Unwind_ForcedUnwind(struct _Unwind_Exception *exception, _Unwind_Stop_Fn stop,
                                         void *argument)
{
    BEGIN(context, f);
    exception->private_1 = (word)stop;
    exception->private_2 = (word)argument;
    return clean_up(exception, &context, &f);
}

void _Unwind_Resume(struct _Unwind_Exception *exception)
{
    DEFER_IF(HAS_MET_HOST, _Unwind_Resume, exception);
    BEGIN(context, f);
    clean_up(exception, &context, &f);
    __builtin_trap();
}

_Unwind_Reason_Code _Unwind_Resume_or_Rethrow(struct _Unwind_Exception *exception)
{
    if (exception->private_1)
        _Unwind_Resume(exception);
    return _Unwind_RaiseException(exception);
}

_Unwind_Reason_Code _Unwind_Backtrace(_Unwind_Trace_Fn trace, void *argument)
{
    BEGIN(context, f);
    for (;; step(&context, &f)) {
        int is_known = describe(&context, &f);
        if (trace(&context, argument) != _URC_NO_REASON)
            return _URC_FATAL_PHASE1_ERROR;
        if (!is_known)
            return _URC_END_OF_STACK;
    }
}

void _Unwind_DeleteException(struct _Unwind_Exception *exception)
{
    if (exception->exception_cleanup)
        exception->exception_cleanup(_URC_FOREIGN_EXCEPTION_CAUGHT, exception);
}

typedef struct _Unwind_Context *context_of;

#define GETTER(type, name, value)                                                               \
    type name(context_of c)                                                                     \
    {                                                                                           \
        DEFER(name, c);                                                                         \
        return (type)c->value;                                                                  \
    }
GETTER(_Unwind_Ptr, _Unwind_GetIP, registers[PC])
GETTER(_Unwind_Word, _Unwind_GetCFA, registers[STACK])
GETTER(void *, _Unwind_GetLanguageSpecificData, handler_data)
GETTER(_Unwind_Ptr, _Unwind_GetRegionStart, start)

_Unwind_Word _Unwind_GetGR(context_of c, int number)
{
    DEFER(_Unwind_GetGR, c, number);
    return c->registers[number];
}

void _Unwind_SetGR(context_of c, int number, _Unwind_Word value)
{
    DEFER(_Unwind_SetGR, c, number, value);
    c->registers[number] = value;
}

void _Unwind_SetIP(context_of c, _Unwind_Ptr value)
{
    DEFER(_Unwind_SetIP, c, value);
    c->registers[PC] = value;
}

_Unwind_Ptr _Unwind_GetDataRelBase(context_of c) { return 0; }
_Unwind_Ptr _Unwind_GetTextRelBase(context_of c) { return 0; }

_Unwind_Ptr _Unwind_GetIPInfo(context_of c, int *is_exact)
{
    DEFER(_Unwind_GetIPInfo, c, is_exact);
    *is_exact = c->was_interrupted;
    return c->registers[PC];
}

void *_Unwind_FindEnclosingFunction(void *address)
{
    struct _Unwind_Context context = {0};
    frame f;
    context.registers[PC] = (word)address;
    find_entry(&context, &f);
    return (void *)context.start;
}

/* C catches nothing: its only handlers are cleanups, listed by call site. */
_Unwind_Reason_Code __gcc_personality_v0(int version, _Unwind_Action actions,
                                         _Unwind_Exception_Class kind,
                                         struct _Unwind_Exception *exception, context_of c)
{
    DEFER(__gcc_personality_v0, version, actions, kind, exception, c);
    const u8 *at = (const u8 *)c->handler_data;
    if (!at || !(actions & _UA_CLEANUP_PHASE))
        return _URC_CONTINUE_UNWIND;
    int encoding = *at++;
    word pads = encoding == OMITTED ? c->start : pointer(&at, encoding);
    if (*at++ != OMITTED)
        number(&at, 0);
    encoding = *at++;
    word size = number(&at, 0), offset = c->registers[PC] - !c->was_interrupted - c->start;
    for (const u8 *end = at + size; at < end; number(&at, 0)) {
        word start = pointer(&at, encoding), length = pointer(&at, encoding);
        word pad = pointer(&at, encoding);
        if (offset - start < length && pad) {
            c->registers[EXCEPTION] = (word)exception;
            c->registers[SELECTOR] = 0;
            c->registers[PC] = pads + pad;
            return _URC_INSTALL_CONTEXT;
        }
    }
    return _URC_CONTINUE_UNWIND;
}
