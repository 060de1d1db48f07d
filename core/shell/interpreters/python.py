"""Python, read through `ast`. Every statement counts as run, in the order written.

The exception is a call to a client library in a function that the run does not reach.
"""

import ast
import posixpath
import re
import warnings
from collections import ChainMap

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.interpreters.clients.chains import MAX_LINKS, Link, concatenated
from bouncer.core.shell.interpreters.python_calls import (
    FUNCTIONS,
    PATH_METHODS,
    TEXT_METHODS,
    Fields,
    Made,
    Named,
    Object,
    PathText,
    Printed,
    PythonCall,
    text_of,
)
from bouncer.core.shell.interpreters.python_chains import called, chain_of
from bouncer.core.shell.interpreters.python_idle import Definition, idle_functions
from bouncer.core.shell.interpreters.recorder import FORK_BOMB, Recorder, joined_path

_FILENAME = "<agent>"
_UNKNOWN_NAME = "\u1424unknown"  # unlike the mark itself, it may stand wherever a name can
_MAX_ITEMS = 16
_PERCENT = re.compile(r"%[sdr]")
_READ_LIKE = {
    "AnnAssign": "NamedExpr",
    "AsyncFunctionDef": "FunctionDef",
    "Await": "FormattedValue",
    "GeneratorExp": "ListComp",
    "Set": "List",
    "SetComp": "ListComp",
    "Tuple": "List",
}

warnings.filterwarnings("ignore", module=_FILENAME)


def read(text: str, recorder: Recorder) -> bool:
    """Record what the code does. Return False if this version of Python cannot parse it."""
    reader = _Reader(recorder)
    is_parsed = reader.execute(text)
    reader.finish()
    return is_parsed


class _Reader(ast.NodeVisitor):
    """Visiting an expression gives its value, or None where that is not known."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._names: ChainMap[str, Object] = ChainMap({"__file__": recorder.argv[0]})
        self._starred: list[str] = []
        self._functions: dict[str, Definition] = {}
        self._uncalled: list[Definition] = []
        self._idle: set[Definition] = set()
        self._is_idle = False
        self._is_endless = False
        self._continued: set[ast.AST] = set()
        """The calls on whose result another method is called at once."""

    def execute(self, text: str) -> bool:
        try:
            tree = ast.parse(text.replace(UNKNOWN, _UNKNOWN_NAME).lstrip(" "), _FILENAME)
        except (SyntaxError, ValueError, MemoryError):
            return False
        if self._recorder.clients.could_matter and "def" in text:
            self._idle |= idle_functions(tree)
        with self._recorder.budget:
            self.visit(tree)
        return True

    def finish(self) -> None:
        """Read the functions that nothing has called, with their arguments unknown."""
        while self._uncalled:
            function = self._uncalled.pop()
            self._is_idle = function in self._idle
            self._enter(function, PythonCall([], {}, self._recorder))

    def visit(self, node: ast.AST) -> Object | None:
        kind = type(node).__name__
        visitor = getattr(self, f"visit_{_READ_LIKE.get(kind, kind)}", self.generic_visit)
        value: Object | None = visitor(node)
        return value

    def _value(self, node: ast.AST) -> Object:
        value = self.visit(node)
        if isinstance(value, str):
            self._recorder.budget.copy(len(value))
        elif isinstance(value, tuple):
            self._recorder.budget.copy(8 * len(value))
        return UNKNOWN if value is None else value

    def _bind(self, target: ast.AST, value: Object) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            values = value if isinstance(value, tuple) else ()
            for index, element in enumerate(target.elts):
                self._bind(element, values[index] if index < len(values) else UNKNOWN)
        elif name := _dotted(target):
            self._names[name] = value
        else:
            self.visit(target)

    # Statements

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            package = alias.name.partition(".")[0]
            self._names[alias.asname or package] = Named(alias.name if alias.asname else package)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            self._names[alias.asname or alias.name] = Named(f"{node.module}.{alias.name}")
        if node.names[0].name == "*":
            self._starred = [f"{node.module}.", *self._starred[:_MAX_ITEMS]]

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self._value(node.value)
        for target in node.targets:
            self._bind(target, value)

    def visit_NamedExpr(self, node: ast.NamedExpr | ast.AnnAssign) -> Object:
        self._bind(node.target, value := self._value(node.value) if node.value else UNKNOWN)
        return value

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._bind(node.target, self._value(ast.BinOp(node.target, node.op, node.value)))

    def visit_withitem(self, node: ast.withitem) -> None:
        value = self._value(node.context_expr)
        if node.optional_vars:
            self._bind(node.optional_vars, value)

    def visit_For(self, node: ast.For) -> None:
        self._loop(node.target, node.iter, [*node.body, *node.orelse])

    def visit_While(self, node: ast.While) -> None:
        outer, self._is_endless = self._is_endless, isinstance(node.test, ast.Constant)
        self.generic_visit(node)
        self._is_endless = outer

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> None:
        first, *others = node.generators
        self._loop(first.target, first.iter, [*first.ifs, *others, node.elt])

    def _loop(self, target: ast.AST, source: ast.AST, body: list[ast.AST]) -> None:
        items = self._value(source)
        rounds: list[Object] = list(items) if isinstance(items, tuple) and items else [UNKNOWN]
        if isinstance(items, Made):  # such as the buckets that a client lists
            rounds = [items]
        if rounds[1:] and not self._recorder.budget.may_repeat(len(rounds) * sum(map(_size, body))):
            rounds = [UNKNOWN]
        for item in rounds:
            self._bind(target, item)
            for node in body:
                self.visit(node)

    def visit_FunctionDef(self, node: Definition) -> None:
        for decorator in node.decorator_list:
            self.visit(decorator)
        self._functions[node.name] = node
        if node in self._idle:  # it is read last, so that it is no helper's first caller
            self._uncalled.insert(0, node)
        else:
            self._uncalled.append(node)

    def _enter(self, function: Definition, call: PythonCall) -> None:
        names = [arg.arg for arg in (*function.args.posonlyargs, *function.args.args)]
        defaults = zip(reversed(names), reversed(function.args.defaults), strict=False)
        bound: dict[str, Object] = dict.fromkeys(names, UNKNOWN)
        bound |= {name: self._value(default) for name, default in defaults}
        bound |= dict(zip(names, call.args, strict=False)) | call.keywords
        if function.args.vararg:
            bound[function.args.vararg.arg] = tuple(call.args[len(names) :]) or UNKNOWN
        outer, self._names = self._names, self._names.new_child(bound)
        for statement in function.body:
            self.visit(statement)
        self._names = outer

    # Expressions

    def visit_Constant(self, node: ast.Constant) -> Object:
        match node.value:
            case bytes(data):
                return data.decode(errors="replace")
            case str(text):
                return text.replace(_UNKNOWN_NAME, UNKNOWN)
            case bool(truth):
                return str(truth)
            case int(number) if 0o100 <= number <= 0o7777:  # it matters only as a file's mode
                return f"{number:o}"
        return UNKNOWN

    def visit_Name(self, node: ast.Name) -> Object:
        if node.id in self._names:
            return self._names[node.id]
        starred = (module + node.id for module in self._starred)
        return Named(next((name for name in starred if name in FUNCTIONS), node.id))

    def visit_Attribute(self, node: ast.Attribute) -> Object | None:
        if (name := _dotted(node)) in self._names:
            return self._names[name]
        return self._attribute(self._value(node.value), node.attr)

    def _attribute(self, owner: Object, name: str) -> Object | None:
        match owner, name:
            case Named("sys"), "executable":
                return "python"
            case Named("sys"), "argv":
                return tuple(self._recorder.argv)
            case Named("builtins" | "__builtins__"), _:
                return Named(name)
            case Named(module), _:
                return Named(f"{module}.{name}"[:256])
            case PathText(), "path":
                return owner
            case PathText(), "parent":
                return PathText(posixpath.dirname(owner.rstrip("/")) or UNKNOWN)
            case PathText(), "name" if owner == self._recorder.temporary():
                return owner
            case Printed(), _:
                return owner
            case Made(chain), _ if len(chain) < MAX_LINKS:
                return Made((*chain, Link(name)))
        return None

    def visit_Subscript(self, node: ast.Subscript) -> Object | None:
        owner, key = self._value(node.value), self._value(node.slice)
        if owner == Named("os.environ"):
            return self._recorder.variable(text_of(key))
        match owner, node.slice:
            case tuple(items), ast.Constant(int(index)) if index < len(items):
                return items[index]
            case Fields(fields), _:
                return fields.get(text_of(key))
            case Made(), _:
                return self._attribute(owner, text_of(key))
        return None

    def visit_Dict(self, node: ast.Dict) -> Object:
        keys = [text_of(self._value(key)) if key else UNKNOWN for key in node.keys]
        return Fields(dict(zip(keys, map(self._value, node.values), strict=True)))

    def visit_List(self, node: ast.List | ast.Tuple | ast.Set) -> Object:
        return tuple(self._spread(node.elts))

    def _spread(self, nodes: list[ast.expr]) -> list[Object]:
        values: list[Object] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                value = self._value(node.value)
                values += value if isinstance(value, tuple) else [value]
            else:
                values.append(self._value(node))
        return values

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Object:
        return concatenated([text_of(self._value(part)) for part in node.values])

    def visit_FormattedValue(self, node: ast.FormattedValue | ast.Await) -> Object:
        return self._value(node.value)

    def visit_BinOp(self, node: ast.BinOp) -> Object | None:
        left, right = self._value(node.left), self._value(node.right)
        match node.op, left, right:
            case ast.Add(), tuple(first), _:
                return first + (right if isinstance(right, tuple) else (UNKNOWN,))
            case ast.Add(), _, _:
                return concatenated([text_of(left), text_of(right)])
            case ast.Div(), _, _:
                return PathText(joined_path([text_of(left), text_of(right)]))
            case ast.Mod(), str(template), _:
                values = iter(right if isinstance(right, tuple) else (right,))
                return _PERCENT.sub(lambda _: text_of(next(values, UNKNOWN)), template, _MAX_ITEMS)
            case ast.BitOr(), Named(), Named():  # flags for `os.open`
                return right
        return None

    def visit_Call(self, node: ast.Call) -> Object | None:
        owner: Object | None = None
        if isinstance(node.func, ast.Attribute):
            self._continued.add(node.func.value)
            owner = self._value(node.func.value)
            function = self._attribute(owner, node.func.attr)
        else:
            function = self._value(node.func)
        keywords = {keyword.arg or "": self._value(keyword.value) for keyword in node.keywords}
        call = PythonCall(self._spread(node.args), keywords, self._recorder)
        if isinstance(owner, str) and isinstance(node.func, ast.Attribute):
            methods = PATH_METHODS if isinstance(owner, PathText) else TEXT_METHODS
            if method := methods.get(node.func.attr):
                return method(PythonCall([owner, *call.args], keywords, self._recorder))
            if owner == UNKNOWN:  # only its name tells what it is
                function = Made(
                    (Link(_dotted(node.func.value).rpartition(".")[2]), Link(node.func.attr))
                )
        if isinstance(owner, Printed):
            return owner
        name = function.name if isinstance(function, Named) else ""
        is_own = name in self._functions
        result = self._call(name, call) if name else None
        if is_own or not self._recorder.clients.could_matter:
            return result
        return self._call_client(function, call, node, result)

    def _call_client(
        self, function: Object | None, call: PythonCall, node: ast.Call, result: Object | None
    ) -> Object | None:
        """Add a call to its chain, and record the chain if it ends here. `result` is any known."""
        if not (chain := called(chain_of(function), call)):
            return result
        if not self._is_idle and (result is not None or node not in self._continued):
            self._recorder.call(chain)
        return Made(chain) if result is None else result

    def _call(self, name: str, call: PythonCall) -> Object | None:
        if definition := self._functions.get(name):
            is_first = definition in self._uncalled
            if is_first:
                self._uncalled.remove(definition)
            if is_first or (call.args and self._recorder.budget.may_repeat(_size(definition))):
                del self._functions[name]  # so that recursion ends
                self._enter(definition, call)
                self._functions[name] = definition
        elif name in ("exec", "eval"):
            if isinstance(code := call.get(0), Printed):
                self._recorder.pipe(code.command, "python")
            else:
                self._recorder.budget.spend(len(text_of(code)))
                self.execute(text_of(code))
        elif name == "os.fork" and self._is_endless:
            self._recorder.shell(FORK_BOMB)
        elif function := FUNCTIONS.get(name):
            return function(call)
        return None


def _dotted(node: ast.AST) -> str:
    """Return the name under which a value is remembered: `x`, `self.x`, or else ""."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name(owner), name):
            return f"{owner}.{name}"
    return ""


def _size(node: ast.AST) -> int:
    """Estimate the length of a node's text."""
    return 8 * sum(1 for _ in ast.walk(node))
