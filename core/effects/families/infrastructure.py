"""Infrastructure as code, and virtual machines."""

from functools import partial

from bouncer.core.effects import Act
from bouncer.core.effects.families.tokens import SECRET_NAME
from bouncer.core.effects.tools import Program, Subcommands, Tool, When, each

_destroys = partial(Subcommands, Act.DESTROY_INFRASTRUCTURE)
_destroy = partial(When, Act.DESTROY_INFRASTRUCTURE)

_EVERY_MODULE = "(?:run-all |run |stack run )?"
_TERRAFORM = Program(
    "-chdir|--chdir= -var|--var= -var-file|--var-file= -target|--target= -state|--state= -out="
    " -destroy|--destroy -auto-approve|--auto-approve -replace|--replace= -dry-run|--dry-run"
    " -json|--json -raw|--raw --all",
    _destroy(f"{_EVERY_MODULE}(?:destroy|destroy-all|state (?:rm|push)|workspace delete)"),
    _destroy("taint|force-unlock"),
    When(Act.PRINT_TOKEN, rf"state pull|output {SECRET_NAME}"),
    # An apply that nobody reviews destroys whatever the plan says.
    _destroy(f"{_EVERY_MODULE}apply", given="--destroy --auto-approve --replace"),
)

TOOLS: dict[str, Tool] = {
    **each("terraform terragrunt tf tofu", _TERRAFORM),
    "pulumi": Program(
        "-C|--cwd= -s|--stack= --color= -v|--verbose= -y|--yes -f|--skip-preview",
        _destroy(
            "destroy|down|dn|(?:stack|env) (?:rm|remove)|state (?:delete|remove|rm)",
            unless="--preview-only",
        ),
        _destroy("up|update", given="--yes --skip-preview"),
        When(Act.PRINT_TOKEN, "config|stack", given="--show-secrets"),
    ),
    **each("aws-cdk cdk cdktf", _destroys("destroy", "-a|--app= -c|--context= --profile=")),
    **each("serverless sls sst", _destroys("remove", "-s|--stage= -r|--region= -c|--config=")),
    "sam": _destroys("delete"),
    "kops": Program("-y|--yes", _destroy("delete", given="--yes")),
    "vagrant": _destroys("destroy|snapshot delete"),
    "virsh": _destroys("destroy|undefine|(?:vol|pool|snapshot)-(?:delete|wipe)", "-c|--connect="),
    "vboxmanage": Program("", _destroy("unregistervm|closemedium", given="--delete --delete-all")),
    **each("incus lxc multipass", _destroys("delete|purge")),
    **each("colima limactl", _destroys("delete|factory-reset")),
    **each("pct qm", _destroys("destroy")),
    "nomad": _destroys("(?:job )?stop|(?:namespace|volume) delete|var purge"),
}
