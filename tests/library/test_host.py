"""The library inside a long-lived process that is not its own."""


def test_importing_costs_nothing(python):
    program = """
        import sys
        before = set(sys.modules)
        import ourocc
        print(*set(sys.modules) - before)
    """
    assert python(program) == "ourocc\n"


def test_the_process_is_left_as_it_was(python):
    python("""
        import gc, os, resource, signal, sys, threading
        import ourocc

        def state():
            return (
                gc.isenabled(), gc.get_threshold(), sys.getrecursionlimit(), threading.stack_size(),
                resource.getrlimit(resource.RLIMIT_STACK), dict(os.environ), os.listdir(),
                [signal.getsignal(number) for number in signal.valid_signals()],
            )

        before, files = state(), os.listdir("/proc/self/fd")
        during = []
        c = ourocc.load("int f(int x) { return x; }", passes=[lambda _: during.append(state())])
        assert during == [before] == [state()] and os.listdir("/proc/self/fd") == files
        import typing
        assert typing.Final[int]
    """)


def test_a_debugger_that_comes_later_is_not_led_to_a_pipe(python):
    python("""
        import os
        import ourocc

        source = '''
            #define _GNU_SOURCE
            #include <dlfcn.h>
            const char *path(void) { Dl_info info; dladdr(path, &info); return info.dli_fname; }
        '''
        path = ourocc.load(source).path()
        pipes = [os.pipe() for _ in range(300)]
        assert path.startswith(b"/proc/") and not os.path.exists(path)
    """)


def test_threads(python):
    python("""
        import sys
        from concurrent.futures import ThreadPoolExecutor
        import ourocc

        def work(n):
            source = f"int f(int x) {{ return x / {n + 1}; }}"
            target = "--target=" + ["x86_64", "aarch64", "riscv64"][n % 3]
            return ourocc.load(source).f(1000), ourocc.compile_to_object(source, target)

        sys.setswitchinterval(1e-5)
        together = list(ThreadPoolExecutor(6).map(work, range(12)))
        assert together == [work(n) for n in range(12)]
        assert [quotient for quotient, _ in together] == [1000 // (n + 1) for n in range(12)]
    """)


def test_a_fork_during_a_compilation_can_compile(python):
    python("""
        import os, threading
        import ourocc

        started, finish = threading.Event(), threading.Event()
        passes = [lambda _: (started.set(), finish.wait())]
        threading.Thread(target=lambda: ourocc.load("void f(void) {}", passes=passes)).start()
        started.wait()
        child = os.fork()
        if child == 0:
            os._exit(ourocc.load("int f(void) { return 7; }").f())
        finish.set()
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    """)


def test_nothing_accumulates(python):
    python("""
        import gc, sys
        import ourocc

        def blocks_after(numbers):
            for n in numbers:
                ourocc.load(f'''
                    struct s {{ struct s *next[2]; int (*f)(struct s *); int x : 3; }};
                    int f(struct s *p) {{ int t = 0; while (p) t += {n}, p = *p->next; return t; }}
                ''')
                ourocc.load(f"struct s{n} {{ struct s{n} *next; }} x; void f(struct s{n} *p) {{}}")
                try:
                    ourocc.compile_to_object(f"int f(void) {{ return x{n}; }}")
                except ourocc.CompileError:
                    pass
            for _ in range(4):
                gc.collect()
            sys._clear_type_cache()
            return sys.getallocatedblocks()

        warm = blocks_after(range(10))
        growth = blocks_after(range(10, 25)) - warm
        assert growth < 15 * 3, growth
    """)


def test_deep_nesting_on_a_small_stack(python):
    """Interpreted, Python's recursion limit comes before the language's."""
    python("""
        import gc, threading
        import ourocc
        from ourocc.launch import is_compiled

        def outcome(body):
            try:
                return ourocc.load(f"int f(int x) {{ {body} }}").f(1)
            except ourocc.CompileError as error:
                return "nest" in error.message or "deep" in error.message or error.message

        def work():
            for depth in [4000, 100_000]:
                outcomes.append(outcome("return " + "-(" * depth + "x * 5" + ")" * depth + ";"))
                outcomes.append(outcome("if (x) {" * depth + "return 5;" + "}" * depth))
                gc.collect()

        outcomes = []
        threading.stack_size(128 << 10)
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        assert outcomes == ([5, 5, True, True] if is_compiled() else [True] * 4), outcomes
    """)
