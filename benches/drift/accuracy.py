"""Runs audit, adopt and the check on published crates, then plants faults in the adopted copies."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import mutations
from mutations import Mutation
from published import CRATES, REPOSITORY, Crate, Report, actions, build, drift_check, errors, unpack

COMPARISON = """
#[test]
fn same_catalog() {
    let (catalog, listed) = (crewmaster::catalog().unwrap(), serde_json::json!(LISTING));
    assert_eq!(catalog.actions().count(), listed.as_array().unwrap().len());
    for tool in listed.as_array().unwrap() {
        let ours = catalog.action(tool["name"].as_str().unwrap()).unwrap();
        let schema = tool.get("inputSchema").unwrap_or(&tool["input_schema"]);
        assert_eq!((Some(ours.description()), ours.input_schema()), (tool["description"].as_str(), schema));
        let is_read_only = ours.category().map(|category| category == crewmaster::Category::Read);
        let hints = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
        let hints = hints.map(|hint| tool["annotations"][hint].as_bool());
        assert_eq!([is_read_only, ours.destructive(), ours.idempotent(), ours.open_world()], hints);
    }
    println!("same catalog: {} tools", catalog.actions().count());
}
"""


def adopt(crate: Crate, root: Path) -> tuple[Report, list[str]]:
    audited = drift_check("audit", root)
    files = drift_check("adopt", root)["files"]
    checked = drift_check(root)
    assert len(actions(audited)) == len(actions(checked)) == crate.arms, "an arm is missing"
    assert errors(audited) == errors(checked), errors(audited) ^ errors(checked)
    assert not drift_check("adopt", root)["files"], "a second adopt changes files"
    unchecked = {finding.get("action") for finding in checked["findings"] if finding["rule"] == "unchecked"}
    print(f"{crate.name}: {crate.arms} arms, {len(errors(checked))} errors, {len(unchecked)} unchecked")
    return checked, files


def is_caught(mutation: Mutation, root: Path, before: Report) -> bool:
    original = mutation.file.read_text()
    mutation.file.write_text(mutation.applied(original))
    try:
        return bool(errors(drift_check(root)) - errors(before))
    finally:
        mutation.file.write_text(original)


def compare_catalogs(crate: Crate, root: Path, report: Report) -> None:
    with (root / report["dispatchers"][0]["file"]).open("a") as source:
        source.write(COMPARISON.replace("LISTING", str(crate.listing)))
    environment = {"CARGO_TARGET_DIR": str(REPOSITORY / "benches/target/published"), "CARGO_PROFILE_DEV_DEBUG": "0"}
    for command in (
        ["add", "--path", str(REPOSITORY / "runtime")],
        ["test", "--lib", "same_catalog", "--", "--nocapture"],
    ):
        subprocess.run(["cargo", "-q", *command], cwd=root, env=os.environ | environment, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", help="default: all")
    parser.add_argument("--mutations", type=int, default=40, help="the most of each kind, in each crate")
    parser.add_argument("--compile", action="store_true", help="also build each, and compare the two catalogs")
    options = parser.parse_args()
    build()
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for crate in (crate for crate in CRATES if not options.crates or crate.name in options.crates):
        with tempfile.TemporaryDirectory() as scratch:
            root, rng = unpack(crate, Path(scratch)), random.Random(0)
            report, files = adopt(crate, root)
            kinds = defaultdict(list)
            for source in (
                mutations.of_arms(root, report, rng),
                mutations.of_reads(root, report),
                mutations.of_params(root, report, files),
            ):
                for mutation in source:
                    kinds[mutation.kind].append(mutation)
            for kind, candidates in kinds.items():
                for mutation in rng.sample(candidates, min(options.mutations, len(candidates))):
                    outcomes[kind].append(is_caught(mutation, root, report))
                    if not outcomes[kind][-1]:
                        print(f"  missed: {kind}: {mutation.subject}")
            sys.stdout.flush()
            if options.compile and crate.listing:
                compare_catalogs(crate, root, report)
    for kind, caught in outcomes.items():
        print(f"{kind}: caught {sum(caught)} of {len(caught)}")


if __name__ == "__main__":
    main()
