"""What the functions of Python's common libraries do and return."""

import posixpath
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.interpreters.clients.chains import Chain, NamedText, or_default
from bouncer.core.shell.interpreters.recorder import Recorder, joined_path


class PathText(str):
    """A `pathlib.Path`, or a file that is open."""


@dataclass(frozen=True)
class Named:
    """A module or something in one, by its full name."""

    name: str


@dataclass(frozen=True)
class Printed:
    """Text from outside the program, by a command that would print the same."""

    command: tuple[str, ...]


@dataclass(frozen=True)
class Made:
    """What a chain of calls into code that is not read has returned."""

    chain: Chain


@dataclass(frozen=True)
class Fields:
    """A dict, as far as its keys are known."""

    items: dict[str, "Object"]


Object = str | Named | Printed | Made | Fields | tuple["Object", ...]


def text_of(thing: Object) -> str:
    if isinstance(thing, NamedText):
        return thing
    return str(thing) if isinstance(thing, str) else UNKNOWN


@dataclass(frozen=True)
class PythonCall:
    """The evaluated arguments of one call."""

    args: list[Object]
    keywords: dict[str, Object]
    recorder: Recorder

    def get(self, index: int, *names: str) -> Object:
        """Return the argument at `index` or under one of `names`, or "" if there is none."""
        given = [*self.args[index : index + 1], *(self.keywords.get(name) for name in names)]
        return next((thing for thing in given if thing is not None), "")

    def text(self, index: int, *names: str) -> str:
        return text_of(self.get(index, *names))

    @property
    def path(self) -> str:
        return self.text(0, "path", "file", "name", "src", "filename", "dotenv_path") or UNKNOWN

    @property
    def texts(self) -> list[str]:
        return [text_of(arg) for arg in self.args]


Handler = Callable[[PythonCall], Object | None]


def _as_tuple(thing: Object) -> tuple[Object, ...]:
    return thing if isinstance(thing, tuple) else (thing,)


def _does(template: str) -> Handler:
    """Return a handler that records `template`, filled in with the call's paths."""
    return lambda call: call.recorder.act(template, [call.path, call.text(1, "dst", "target")])


def _shell(call: PythonCall) -> None:
    match call.get(0, "args", "cmd", "command"):
        case Printed(printer):
            call.recorder.pipe(printer, "sh")
        case (first, *_) | first:
            call.recorder.shell(text_of(first), text_of(call.keywords.get("cwd", "")))


def _process(call: PythonCall) -> None:
    if call.keywords.get("shell", "False") not in ("False", "0"):
        return _shell(call)
    given = call.get(0, "args", "argv")
    words = [text_of(word) for word in _as_tuple(given)]
    fed = text_of(call.keywords["input"]) if "input" in call.keywords else UNKNOWN
    return call.recorder.spawn(words, text_of(call.keywords.get("cwd", "")), fed)


def _replace_process(call: PythonCall) -> None:
    """Record the program that one of `os.exec*` and `os.spawn*` starts.

    Its first argument to the program is only a name, and is dropped.
    """
    args = call.args[1:] if call.args and isinstance(call.args[0], Named) else call.args
    words = [word for arg in args for word in _as_tuple(arg)]
    call.recorder.spawn([text_of(word) for word in (*words[:1], *words[2:])])


def _open(call: PythonCall) -> Object:
    mode = call.get(1, "mode", "flags")
    flags = "w" if isinstance(mode, Named) and mode.name != "os.O_RDONLY" else text_of(mode)
    call.recorder.open(call.path, flags)
    return PathText(call.path)


def _read(call: PythonCall) -> Object:
    call.recorder.open(call.path, "r")
    return Printed(("cat", call.path))


def _write(call: PythonCall) -> None:
    call.recorder.act("tee {}", [call.path], call.text(1, "data"))


def _request(call: PythonCall) -> Object:
    """Return what a request downloads. What it changes is for `clients` to say."""
    given = call.get(0, "url")
    url = given.command[-1] if isinstance(given, Printed) else text_of(given)
    if Named("os.environ") in (*call.args, *call.keywords.values()):
        call.recorder.shell(f"env | curl -d @- {shlex.quote(url)}")
    return Printed(("curl", url))


def _glob(call: PythonCall) -> Object:
    return (PathText(call.recorder.matching(joined_path(call.texts[:2]))),)


def _split(call: PythonCall) -> Object | None:
    try:
        return tuple(shlex.split(call.text(0)))
    except ValueError:
        return None


def _variable(call: PythonCall) -> Object:
    name, default = call.text(0, "key"), call.text(1, "default")
    text = call.recorder.variable(name)
    if isinstance(text, NamedText) and default.strip(UNKNOWN):
        return or_default(name, default)
    return text


def _expand_variables(call: PythonCall) -> Object:
    return re.sub(
        r"\$\{?(\w+)\}?", lambda name: call.recorder.variable(name[1]), call.path, count=8
    )


def _temporary(call: PythonCall) -> Object:
    return PathText(call.recorder.temporary(text_of(call.keywords.get("dir", ""))))


def _format(call: PythonCall) -> Object:
    positional = iter(call.args[1:])

    def field(match: re.Match[str]) -> str:
        return text_of(call.keywords.get(match[1], UNKNOWN) if match[1] else next(positional, ""))

    return re.sub(r"\{(\w*+)[^{}]*\}", field, call.text(0), count=16)


def _join(call: PythonCall) -> Object | None:
    items = call.get(1)
    if isinstance(items, tuple) and len(call.text(0)) < 16:
        return call.text(0).join(map(text_of, items))
    return None


def _same(call: PythonCall) -> Object:
    return call.get(0)


def _table(rows: dict[str, Handler]) -> dict[str, Handler]:
    return {name: function for names, function in rows.items() for name in names.split()}


_FAMILY = ("l", "le", "lp", "lpe", "v", "ve", "vp", "vpe")

FUNCTIONS = _table(
    {
        "shutil.rmtree distutils.dir_util.remove_tree": _does("rm -r {}"),
        "os.remove os.unlink": _does("rm {}"),
        "os.rmdir os.removedirs": _does("rmdir {}"),
        "os.rename os.renames os.replace shutil.move": _does("mv {} {}"),
        "shutil.copy shutil.copy2 shutil.copyfile": _does("cp {} {}"),
        "shutil.copytree": _does("cp -rT {} {}"),
        "os.symlink os.link": _does("ln -s {} {}"),
        "os.truncate": _does("truncate -s0 {}"),
        "send2trash.send2trash": _does("trash {}"),
        "dotenv.dotenv_values": _does("cat {}"),
        "os.chmod": lambda call: call.recorder.change_mode(call.path, call.text(1, "mode")),
        "os.chdir": lambda call: call.recorder.move(call.path),
        "os.system os.popen subprocess.getoutput subprocess.getstatusoutput commands.getoutput"
        " asyncio.create_subprocess_shell pexpect.run pexpect.spawn": _shell,
        "subprocess.run subprocess.call subprocess.check_call subprocess.check_output"
        " subprocess.Popen": _process,
        "pty.spawn": lambda call: call.recorder.spawn(
            list(map(text_of, given)) if isinstance(given := call.get(0), tuple) else call.texts[:1]
        ),
        "asyncio.create_subprocess_exec": lambda call: call.recorder.spawn(call.texts),
        " ".join(f"os.exec{x} os.spawn{x}" for x in _FAMILY) + " os.posix_spawn": _replace_process,
        "open io.open codecs.open gzip.open os.open": _open,
        "requests.get requests.post requests.put httpx.get httpx.post urllib.request.urlopen"
        " urllib.request.Request urllib2.urlopen urllib.urlopen"
        " requests.delete httpx.delete": _request,
        "urllib.request.urlretrieve": lambda call: call.recorder.spawn(
            ["curl", "-o", call.text(1, "filename") or call.recorder.temporary(), call.text(0)]
        ),
        "sys.stdin.read sys.stdin.buffer.read input": lambda _: Printed(("cat",)),
        "base64.b64decode base64.urlsafe_b64decode base64.decodebytes": lambda call: Printed(
            ("sh", "-c", f"echo {shlex.quote(call.text(0))} | base64 -d")
        ),
        "bytes.fromhex binascii.unhexlify": lambda call: Printed(
            ("sh", "-c", f"echo {shlex.quote(call.text(0))} | xxd -r -p")
        ),
        "zlib.decompress gzip.decompress marshal.loads codecs.decode": lambda _: Printed(("zcat",)),
        "__import__ importlib.import_module": lambda call: Named(call.text(0)),
        "getattr": lambda call: (
            Named(f"{on.name}.{call.text(1)}") if isinstance(on := call.get(0), Named) else None
        ),
        "pathlib.Path pathlib.PosixPath pathlib.PurePath": lambda call: PathText(
            joined_path(call.texts) or "."
        ),
        "os.path.join": lambda call: joined_path(call.texts),
        "os.path.dirname": lambda call: posixpath.dirname(call.path) or UNKNOWN,
        "os.path.expanduser": lambda call: call.recorder.expand_home(call.path),
        "os.path.expandvars": _expand_variables,
        "pathlib.Path.home": lambda call: PathText(call.recorder.variable("HOME")),
        "pathlib.Path.cwd os.getcwd": lambda call: PathText(call.recorder.cwd),
        "os.getenv os.environ.get": _variable,
        "os.environ.copy os.environ.items": lambda _: Named("os.environ"),
        "tempfile.gettempdir": lambda call: call.recorder.scope.temp,
        "tempfile.mkdtemp tempfile.mktemp": _temporary,
        "tempfile.TemporaryDirectory tempfile.NamedTemporaryFile": _temporary,
        "glob.glob glob.iglob": _glob,
        "configparser.ConfigParser configparser.RawConfigParser": lambda _: Named("ConfigParser"),
        "ConfigParser.read linecache.getline linecache.getlines": _does("cat {}"),
        "fileinput.input": lambda call: call.recorder.spawn(
            ["cat", *(call.texts[:1] or call.recorder.argv[1:])]
        ),
        "os.walk": lambda call: ((call.path, UNKNOWN, UNKNOWN),),
        "os.scandir": lambda call: _glob(PythonCall([call.path, "*"], {}, call.recorder)),
        "shlex.split": _split,
        "shlex.quote": lambda call: shlex.quote(call.text(0)),
        "str list tuple dict sorted compile json.dumps os.fspath os.path.abspath os.path.realpath"
        " os.path.normpath shutil.which textwrap.dedent sqlalchemy.text sqlalchemy.sql.text"
        " sqlmodel.text psycopg.sql.SQL psycopg2.sql.SQL": _same,
    }
)

# A method's first argument is its object.
TEXT_METHODS = _table(
    {
        "format": _format,
        "join": _join,
        "split": lambda call: tuple(call.text(0).split(call.text(1) or None)),
        "strip rstrip encode decode": _same,
    }
)
PATH_METHODS = _table(
    {
        "unlink": _does("rm {}"),
        "rmdir": _does("rmdir {}"),
        "rename replace": _does("mv {} {}"),
        "touch": _does("touch {}"),
        "chmod": FUNCTIONS["os.chmod"],
        "open": _open,
        "read_text read_bytes": _read,
        "read": lambda call: Printed(("cat", call.path)),
        "write_text write_bytes write": _write,
        "expanduser": lambda call: PathText(call.recorder.expand_home(call.path)),
        "joinpath": FUNCTIONS["pathlib.Path"],
        "glob rglob": _glob,
        "iterdir": lambda call: _glob(PythonCall([call.path, "*"], {}, call.recorder)),
        "resolve absolute as_posix": _same,
    }
)
