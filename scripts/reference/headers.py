"""Rewrites the public headers for Doxygen, so that they need none of its markup.

docs/contributing.md has the rules by which declarations share a comment.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

AREAS = {
    "core": ("Core", "Tensors, ragged batches, devices, random numbers and errors."),
    "tape": ("Tape", "Values, parameters, the backward pass, and your own ops."),
    "ops": ("Ops", "Differentiable functions. Their kernels are in autodiff::Ops."),
    "layers": ("Layers", "Models, layers, combinators and initializers."),
    "optim": ("Optimizers", "SGD, Adam, RAdam and schedules."),
    "io": ("Files and batches", "Model files, checkpoints, arrays and batching."),
    "distributed": ("Distributed", "Data-parallel training on several processes."),
    "testing": ("Testing", "The gradient checker."),
    "pretrained": ("Pretrained encoders", "BERT and its kin, with their tokenizers."),
    "tagger": ("Tagger", "Running a trained tagger in your own program."),
}
# The headers whose area is not their folder or their name.
AREA_OF = {
    "kernels": "ops",
    "autodiff": "core",
    "version": "core",
    "xtensor": "core",
    "mpi": "distributed",
}

# A comment, and a declaration up to its body or its end.
DECLARATION = re.compile(
    r"^(?P<comment>(?: *///.*\n)*)(?P<indent> *)"
    r"(?P<code>AUTODIFF_\w+\(.*|(?!\w+:$)[\w\[~](?:.*\n)*?.*?[;{}](?: *//.*)?$)",
    re.MULTILINE,
)
# What has no name of its own to document: copying, moving, destroying, and what is deleted.
UNNAMED = r"= delete|^(virtual )?~|operator=\(|^(\w+)\((const \2&|\2&&)"
KERNELS = re.compile(r"((?:^///.*\n)+)struct (\w+)Ops \{\n([\s\S]*?)^\};\n", re.MULTILINE)


@dataclass
class Scope:
    """A namespace or a class, and the comment of each name in it."""

    name: str
    indent: int
    comments: dict[str, str] = field(default_factory=dict)


def name_of(code: str) -> str:
    code = re.sub(r"template <.*>\n|\[\[\w+\]\]|decltype\(auto\)|requires\([^)]*\)|//.*", "", code)
    pattern = r"(?:class|struct|namespace) +(\w+)|(operator(?:\(\)|[^(]+)|\w+)(?:\(| =|;)"
    match = re.search(pattern, code)
    return (match[1] or match[2]) if match else ""


def share_comments(text: str) -> str:
    """Repeats each comment for the declarations that share it."""
    scopes = [Scope("", 0)]
    above = ""  # the last comment in this paragraph

    def rewrite(match: re.Match[str]) -> str:
        nonlocal above
        comment, indent, code = match["comment"], len(match["indent"]), match["code"]
        while scopes[-1].indent > indent:
            scopes.pop()
        scope, name = scopes[-1], name_of(code)
        if indent > scope.indent or not name:
            return match[0]
        if re.search(UNNAMED, code) and not code.endswith("{"):
            return ""
        if re.search(UNNAMED, code):
            return f"/** @private */ {code}"
        if comment or text.endswith("\n\n", 0, match.start()):
            above = comment
        if not comment and "///<" not in code:
            comment = above if f"`{name}`" in above else shared_comment(name, scopes)
        scope.comments[name] = comment
        if re.search(r"^(class|struct) .*\{$", code, re.MULTILINE):
            scopes.append(Scope(name, indent + 2, {name: comment}))
            above = ""
        return f"{comment}{match['indent']}{code}"

    return DECLARATION.sub(rewrite, text)


def shared_comment(name: str, scopes: list[Scope]) -> str:
    """That of an earlier overload, of a constructor's class, or of a kernel's op."""
    known = scopes[-1].comments
    if name not in known and scopes[-1].name.endswith("Ops"):
        if name.startswith("backprop_") and (kernel := name.removeprefix("backprop_")) in known:
            return f"/// The backprop of Ops::{kernel}.\n"
        if name in scopes[0].comments:
            return f"/// The kernel of autodiff::{name}.\n"
    return known.get(name, "")


def public_part(text: str) -> str:
    """Without `detail` and what is private, and with each option as its plain type and default."""
    for pattern, replacement in [
        (r"^namespace detail \{\n.*\n\}\n", ""),  # a short one has no closing comment
        (r"^namespace detail \{\n[\s\S]*?^\}  // namespace detail\n", ""),
        (r"^( *) private:\n(\1  .*\n|\n)*", ""),
        (r"^template .*\nstruct \w+<.*>::\w+ [\s\S]*?^\};\n", ""),  # a private class's body
        (r" : public detail::\w+", ""),
        (r"^ *using (\w+)::\1;\n", ""),
        (r"^.*\n *using Option = .*\n", ""),
        (r"(?:detail::)?\bOption<([\w:]+)>", r"\1"),
        (r"detail::Default\{(?:[\w:]+\{(.*)\}|(.*))\};", r"\1\2;"),
    ]:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def group_of(header: Path) -> str:
    """The name of a header's page, or of a folder's area."""
    return re.sub(r"[/_.]", "-", str(header.relative_to("autodiff")))


def in_group(text: str, header: Path) -> str:
    """Gives a header a page in its area, which opens with the comment at its top."""
    area = header.parts[1].removesuffix(".hpp")
    group = group_of(header)
    top = re.match(r"#pragma once\n\n((?://.*\n)*)", text)
    about = re.sub(r"^//", "///", top[1], flags=re.MULTILINE) if top else ""
    opening = f"/// @addtogroup {group}\n/// @{{\n\n"
    if "namespace autodiff {" in text:
        text = text.replace("namespace autodiff {\n", f"namespace autodiff {{\n{opening}")
        text = text.replace("}  // namespace autodiff", "/// @}\n}")
    else:
        text = f"{opening}{text}\n/// @}}\n"
    return (
        f"/// @defgroup {group} {header.relative_to('autodiff')}\n"
        f"/// @ingroup {AREA_OF.get(area, area)}\n"
        f"{about}///\n/// @details `#include <{header}>`\n\n{text}"
    )


def rewrite(root: Path) -> dict[str, str]:
    """By file name. The bases of Ops become sections of it, as users call them through it."""
    areas = "".join(
        f"/// @defgroup {id_} {t}\n/// {about}\n\n" for id_, (t, about) in AREAS.items()
    )
    files = {"areas.hpp": f"{areas}/// The whole library.\nnamespace autodiff {{}}\n"}
    sections = ""
    for path in sorted(root.glob("include/autodiff/**/*.hpp")):
        header = path.relative_to(root / "include")
        if "detail" in header.parts:
            continue
        text = share_comments(public_part(path.read_text(encoding="utf-8")))
        for about, family, kernels in KERNELS.findall(text):
            sections += f"/// @name {family}\n{about}/// @{{\n\n{kernels}/// @}}\n\n"
        files[str(header)] = in_group(KERNELS.sub("", text), header)
    return {
        name: re.sub(r"struct Ops final[^{]*\{", lambda _: f"struct Ops {{\n{sections}", text)
        for name, text in files.items()
    }
