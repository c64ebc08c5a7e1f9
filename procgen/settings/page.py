"""The manual's settings page: `python -m panosite.procgen.settings.page > docs/settings.md`."""

import json

from .declare import Declaration
from .schema import Settings, declarations

_INTRODUCTION = """\
# Settings

A preset is a TOML file that lists what differs from the defaults. `generate --config FILE.toml` and the
add-on read it, and `generate --set group.name=value` changes one setting.

```toml
[layout]
stage = "shell"
ceiling_height = [3.0, 3.6]  # a range, sampled evenly for each scene

[doors]
width = 0.9  # one number pins a range
```

Letter case, and hyphens or spaces for underscores, make no difference to a name. Paths are relative to the
preset, which may be up to 1 MB. A scenario overrides a share or a count where its guarantee needs it.
"""


def settings_page() -> str:
    lines = [_INTRODUCTION.rstrip()]
    for group, values in vars(Settings()).items():
        lines += [
            "",
            f"## {group}",
            "",
            values.__doc__,
            "",
            "| Setting | Default | Limits | Meaning |",
            "|---|---|---|---|",
        ]
        lines += [
            f"| `{name}` | `{json.dumps(declared.default)}` | {_limits(declared)} | {declared.help} |"
            for owner, name, declared in declarations()
            if owner == group
        ]
    return "\n".join(lines)


def _limits(declared: Declaration) -> str:
    if declared.kind in ("switch", "choice", "paths"):
        return ", ".join(declared.choices)
    return f"{declared.limits[0]:g} to {declared.limits[1]:g} {declared.unit}".strip()


if __name__ == "__main__":
    print(settings_page())
