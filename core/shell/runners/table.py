"""One row for each program that runs the command given in its arguments."""

from bouncer.core.shell.runners.wrappers import AnyOf, Wrapper

_WSL = (
    "-d|--distribution= -u|--user= --cd|--chdir= --shell-type= -e|--exec"
    " -l|--list|-t|--terminate|-s|--set-default|--export|--import|--install|--unregister|--idle"
)

_LOCAL: dict[str, Wrapper | AnyOf] = {
    "builtin busybox toybox nohup chronic unbuffer noglob nocorrect catchsegv eatmydata"
    " valgrind torsocks tsocks linux32 linux64 winpty dbus-run-session firejail shx": Wrapper(),
    "arch": Wrapper("-arch= -e= -d="),
    "bwrap": Wrapper(separators=("--",)),
    "caffeinate": Wrapper("-t= -w= -[dimsu]"),
    "chroot": Wrapper("--userspec= --groups=", own_operands=1, opens_shell=True),
    "chrt taskset": Wrapper(
        "-p|--pid|--idle -T|--sched-runtime= -P|--sched-period= -D|--sched-deadline=",
        own_operands=1,
    ),
    "command": Wrapper("-v|-V|--idle -p"),
    "cpulimit": Wrapper("-l|--limit= -p|--pid= -e|--exe="),
    "daemonize": Wrapper("-c|--chdir= -e= -E= -o= -p= -u= -l=", detaches=True),
    "doas": Wrapper("-a= -C= -u="),
    "entr": Wrapper("-s|--shell -[acdnprz]"),
    "env genv": Wrapper(
        "-a|--argv0= -C|--chdir= -P= -S|--split-string= -u|--unset= -i|--ignore-environment -[0v]",
        takes_assignments=True,
    ),
    "exec": Wrapper("-a= -[cl]"),
    "fakeroot": Wrapper("-l|--lib= -s= -i= -b="),
    "faketime setarch": Wrapper(own_operands=1),
    "flock": Wrapper(
        "-c|--command|--code= -w|--wait|--timeout= -E|--conflict-exit-code= -[nosux]",
        own_operands=1,
    ),
    "gosu su-exec setuidgid": Wrapper(own_operands=1),
    "ionice": Wrapper("-c|--class= -n|--classdata= -p|-P|-u|--pid|--idle"),
    "launchctl": AnyOf(
        Wrapper("-l= -p|--program= -o= -e=", after="submit", prefers_separator=True),
        Wrapper(after="asuser|bsexec", own_operands=1),
    ),
    "nice gnice": Wrapper("-n|--adjustment= -[0123456789]"),
    "nsenter": Wrapper("-t|--target= -S|--setuid= -G|--setgid=", opens_shell=True),
    "numactl": Wrapper("-C= -N= -m= -i= -p="),
    "perf": Wrapper("-e|--event= -o|--output= -p= -r= -F= -C=", after="stat|record|trace"),
    "pkexec run0": Wrapper("-u|--user= -D|--chdir="),
    "prlimit": Wrapper("-p|--pid= -o|--output="),
    "proxychains": Wrapper("-f="),
    "rlwrap": Wrapper("-C= -f= -H= -P= -S= -s= -z="),
    "rtk": AnyOf(Wrapper(after="proxy"), Wrapper()),
    "runuser": Wrapper("-u|--user= -g|--group= -c|--command|--code="),
    "sandbox-exec": Wrapper("-f= -n= -p= -D="),
    "script": Wrapper(
        "-c|--command|--code= -E|--echo= -I|--log-in= -O|--log-out= -B|--log-io= -T|--log-timing="
        " -m|--logging-format= -o|--output-limit= -t=~ -[adefFkpqr]",
        own_operands=1,
        opens_shell=True,
    ),
    "setpriv": Wrapper("--reuid= --regid= --groups= --inh-caps= --bounding-set= --pdeathsig="),
    "sg": Wrapper("-c|--code=", own_operands=1, joins=True),
    "sshpass": Wrapper("-p= -f= -d= -P="),
    "ssh-agent": Wrapper("-a= -E= -P= -t="),
    "stdbuf gstdbuf": Wrapper("-i|--input= -o|--output= -e|--error="),
    "strace ltrace dtruss": Wrapper(
        "-a= -b= -e= -E|--env= -I= -l= -n= -o|--output= -O= -p= -P= -s= -S= -u= -X= -[cfrtTv]"
    ),
    "sudo": Wrapper(
        "-C= -D|--chdir= -g|--group= -h= -p|--prompt= -R= -r= -T= -t= -U= -u|--user= -[AbEHiknPSs]",
        takes_assignments=True,
    ),
    "setsid": Wrapper("-c|--ctty -f|--fork -w|--wait", detaches=True),
    "systemd-inhibit": Wrapper("--what= --who= --why= --mode="),
    "systemd-run": Wrapper(
        "-u|--unit= -p|--property= -E|--setenv|--env= --working-directory|--chdir= --uid= --slice="
        " --description= --on-active= --on-calendar= -M|--machine= --user"
        " --scope|-t|--pty|-P|--pipe|--wait",
        detaches=True,
    ),
    "time gtime": Wrapper("-f|--format= -o|--output= -[ahlpqv]", takes_assignments=True),
    "timeout gtimeout": Wrapper(
        "-k|--kill-after= -s|--signal= --foreground --preserve-status -v|--verbose", own_operands=1
    ),
    "tini dumb-init": Wrapper("-p= -e= -r|--rewrite="),
    "unshare": Wrapper(
        "-R|--root= -w|--wd|--chdir= -S|--setuid= -G|--setgid= --map-user= --map-group="
        " --map-users= --map-groups= --propagation= --setgroups= --monotonic= --boottime="
        " -[cfimnpruU]",
        opens_shell=True,
    ),
    "watch": Wrapper(
        "-n|--interval= -d|--differences=? -q|--equexit= -x|--exec -[bcegptw]", joins=True
    ),
    "watchexec": Wrapper("-w|--watch= -e|--exts= -i|--ignore= -f|--filter= -d= -s=", joins=True),
    "wsl": AnyOf(Wrapper(_WSL, after="~"), Wrapper(_WSL)),
    "xcrun": Wrapper("-sdk|--sdk= --toolchain= -f|--find|--idle"),
    "xvfb-run": Wrapper("-e= -f= -n|--server-num= -p= -s|--server-args= -w= -a|--auto-servernum"),
}

_NPM = (
    "-p|--package= -c|--call|--code= -w|--workspace= --prefix= --registry= --cache= --loglevel="
    " --userconfig= --node-options= -y|--yes --no --no-install -q|--quiet -s|--silent --bun"
)
_PNPM = (
    "-C|--dir|--chdir= -F|--filter= --package= --reporter= -c|--shell-mode|--shell --allow-build="
    " --resume-from= --workspace-concurrency= --loglevel= --filter-prod= -r|--recursive -s|--silent"
    " -w|--workspace-root --parallel"
)
_UV = (
    "--directory|--chdir= --project= -p|--python= -w|--with= --with-editable= --with-requirements="
    " --from= --extra= --group= --only-group= --no-group= --package= --env-file= --index="
    " -i|--index-url= --default-index= --extra-index-url= -f|--find-links= --config-file="
    " --cache-dir= --color= --exclude-newer= --resolution= --prerelease= --link-mode="
    " --no-extra= --python-platform= --index-strategy= --keyring-provider= -P|--upgrade-package="
    " --upgrade-group= --fork-strategy= --exclude-newer-package= --reinstall-package="
    " -C|--config-setting= --config-settings-package= --no-build-isolation-package="
    " --no-build-package= --no-binary-package= --refresh-package= --allow-insecure-host="
    " --upgrade --reinstall --refresh --no-build --no-binary --no-build-isolation --frozen --locked"
    " --no-sync --no-project --no-dev --dev --all-extras --all-groups --isolated --active --offline"
    " -q|--quiet -m|--module"
)

_PACKAGES: dict[str, Wrapper | AnyOf] = {
    "npx pnpx bunx": Wrapper(_NPM, names_package=True),
    "npm": AnyOf(
        Wrapper(_NPM, after="exec|x", names_package=True),
        Wrapper(_NPM, after="explore", own_operands=1, joins=True),
    ),
    "pnpm": Wrapper(_PNPM, after="(?:recursive )?(?:exec|dlx)", names_package=True),
    "yarn": Wrapper(
        "--cwd|--chdir= -p|--package=",
        after=r"(?:workspace \S+ |workspaces foreach )?(?:exec|dlx)",
        names_package=True,
    ),
    "bun": AnyOf(
        Wrapper("--cwd|--chdir= -p|--package=", after="x", names_package=True),
        Wrapper("--cwd|--chdir=", after="exec", joins=True),
    ),
    "corepack": Wrapper(names_package=True),
    "uv": Wrapper(_UV, after="run|tool run", names_package=True),
    "uvx": Wrapper(_UV, names_package=True),
    "pipx": Wrapper("--spec= --python= --pip-args= --index-url=", after="run", names_package=True),
    "poetry": Wrapper("-C|--directory|--chdir= -P|--project=", after="run"),
    "pipenv rye": Wrapper("--python=", after="run"),
    "pdm hatch pixi": Wrapper("-p|--project= -e|--environment= --manifest-path=", after="run"),
    "conda mamba micromamba": Wrapper(
        "-n|--name= -p|--prefix= --cwd|--chdir= -r|--root-prefix= -e|--env= --label="
        " --no-capture-output --live-stream",
        after="run",
    ),
    "coverage": Wrapper("--source= --rcfile= --omit= --include= --data-file=", after="run"),
    "bundle bundler": Wrapper("--gemfile=", after="exec|e"),
    "asdf rbenv pyenv nodenv goenv jenv composer cabal stack opam lerna": Wrapper(after="exec"),
    "fnm volta": Wrapper("--using= --node= --npm= --yarn=", after="exec|run"),
    "nvm": Wrapper(after=r"exec v?[0-9.]+|exec (?:node|lts\S*)"),
    "rustup": Wrapper(after="run", own_operands=1),
    "direnv": Wrapper(after="exec", own_operands=1),
    "mise rtx": Wrapper(
        "-c|--command|--code= -C|--cd|--chdir= -j= -E=", after="exec|x", separators=("--",)
    ),
    "devbox": Wrapper("-c|--config=", after="run"),
    "nix-shell": Wrapper("--run|--command|--code= -A= -I=", separators=("--",)),
    "nix": Wrapper(after="develop|shell", separators=("-c", "--command")),
    "op doppler infisical dotenvx railway": Wrapper(
        "--env-file= -f= -p|--project= -c|--config= -e|--environment|--env= -s|--service="
        " --command|--code= --path=",
        after="run",
    ),
    "aws-vault chamber": Wrapper("-d|--duration= --region=", after="exec", own_operands=1),
    "dotenv": AnyOf(Wrapper("-f|--file=", after="run"), Wrapper("-e= -f= -c=? -v|--env= -p=")),
    "envdir envchain": Wrapper(own_operands=1),
    "env-cmd": Wrapper("-f|--file= -e|--environments= -r|--rc-file="),
    "cross-env": Wrapper(takes_assignments=True),
    "cross-env-shell": Wrapper(takes_assignments=True, joins=True),
}

CONTAINER = (
    "-H|--host= --context= --config= --log-level= -c|--cpu-shares= -f|--file="
    " -p|--publish|--project-name="
    " --project-directory= --profile= --index= -e|--env= --env-file= -u|--user="
    " -w|--workdir|--chdir= -v|--volume= --volumes-from= --mount= --tmpfs= --name= -h|--hostname="
    " --net|--network= --network-alias= --entrypoint|--program= -l|--label= -m|--memory= --cpus="
    " --gpus= --platform= --pull= --restart= --add-host= --cap-add= --cap-drop= --device= --dns="
    " --expose= --group-add= --ipc= --pid= --uts= --userns= --link= --log-driver= --log-opt="
    " --runtime= --security-opt= --shm-size= --stop-signal= --stop-timeout= --sysctl= --ulimit="
    " --detach-keys= --cidfile= --health-cmd= --memory-swap= --pids-limit= --cpuset-cpus= --ip="
    " --annotation= --blkio-weight= --blkio-weight-device= --cgroup-parent= --cgroupns="
    " --cpu-period= --cpu-quota= --cpuset-mems= --device-cgroup-rule= --device-read-bps="
    " --device-read-iops= --device-write-bps= --device-write-iops= --dns-option= --dns-search="
    " --domainname= --health-interval= --health-retries= --health-start-period= --health-timeout="
    " --ip6= --isolation= --kernel-memory= --label-file= --mac-address= --memory-reservation="
    " --memory-swappiness= --oom-score-adj= --storage-opt= --volume-driver= --progress= --ansi="
    " -a|--attach= --pod= --detach --rm --init --interactive --tty --privileged"
    " --cpu-count= --cpu-percent= --cpu-rt-period= --cpu-rt-runtime= --health-start-interval="
    " --io-maxbandwidth= --io-maxiops= --link-local-ip= --tlscacert= --tlscert= --tlskey= --tls"
    " --parallel= --env-from-file= --build --no-deps --no-tty --quiet --read-only --service-ports"
    " --remove-orphans -[dDiPqtT]"
)
"""The options of docker and compose, and of their `run` and `exec`."""
KUBECTL = (
    "-n|--namespace= --context= --kubeconfig= --cluster= --user= -s|--server= --token= -v|--v="
    " --as= --as-group= --as-uid= --cache-dir= --certificate-authority= --client-certificate="
    " --client-key= --request-timeout= --profile= --username= --password= --tls-server-name="
    " -c|--container= -f|--filename= -k|--kustomize= -l|--labels|--selector= -o|--output="
    " --field-selector= --grace-period= --timeout= --template= --retries= -A|--all-namespaces --all"
    " --force --wait -i|--stdin --tty -q|--quiet -[Rtw]"
)
"""kubectl's global options, and those that its subcommands share."""
KUBECTL_PROGRAMS = "k k3s kubecolor kubectl microk8s microk8s.kubectl oc"
_REMOTE: dict[str, Wrapper | AnyOf] = {
    "ssh autossh": Wrapper(
        "-B= -b= -c= -D= -E= -e= -F= -I= -i= -J= -L= -l= -m= -o= -P= -p= -R= -S= -w="
        " -G|-N|-O|-Q|-V|-W|--idle -[46AaCfgKknqsTtvXxYy]",
        is_remote=True,
        joins=True,
        opens_shell=True,
    ),
    "adb": Wrapper("-s= -t= -H= -P=", after="shell|exec-out", host="device", joins=True),
    "ddev lando": Wrapper("-s|--service= -d|--dir|--chdir=", after="exec", host="container"),
    "heroku": Wrapper(
        "-a|--app= -r|--remote= -s|--size= -e|--env=",
        after="run(?::detached)?",
        host="heroku",
        joins=True,
    ),
    "vagrant": Wrapper(after="ssh", separators=("--",), host="vagrant", joins=True),
    "mosh": Wrapper("--ssh= -p|--port=", is_remote=True),
    "docker podman nerdctl finch": Wrapper(
        CONTAINER, after="(?:container |compose )?(?:exec|run)", is_remote=True
    ),
    "docker-compose podman-compose": Wrapper(CONTAINER, after="exec|run", is_remote=True),
    KUBECTL_PROGRAMS: Wrapper(
        f"{KUBECTL} --image= --restart= --env= --target= --pod-running-timeout= --overrides="
        " --port= --rm --attach --command",
        after="(?:kubectl )?(?:exec|run|debug|rsh)",
        prefers_separator=True,
        is_remote=True,
    ),
    "lxc incus multipass": Wrapper("--cwd|--chdir= --env= --user=", after="exec", is_remote=True),
    "limactl": Wrapper("--workdir|--chdir=", after="shell", is_remote=True),
    "gcloud": Wrapper(
        "--command|--code= --zone= --project= --account= --ssh-key-file= --ssh-flag= --container="
        " --tunnel-through-iap --internal-ip -q|--quiet --dry-run|--idle",
        after="(?:alpha |beta )?compute (?:tpus tpu-vm )?ssh",
        is_remote=True,
        joins=True,
    ),
}

RUNNERS = {
    name: row for names, row in (_LOCAL | _PACKAGES | _REMOTE).items() for name in names.split()
}
