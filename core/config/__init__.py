"""Find, check, layer and edit the config files, and keep the person's trust and approvals.

`loader.Configs` is the way in. It reads each file (`sources`), keeps the good entries
(`validation`), stacks them (`layers`, `composition`) within what a project may set
(`project_limits`), and makes their paths absolute (`expansion`). The keys themselves are defined in
`settings`, and applied in `policy`.
"""
