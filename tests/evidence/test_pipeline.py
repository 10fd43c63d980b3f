"""The repository's own dvc.yaml, on two small studies."""

import re
import shutil

from ruamel.yaml import YAML


def studies_run(project):
    return re.findall(r"Running stage 'run@(\w+)'", project.shell("dvc", "repro"))


def test_dvc_reruns_exactly_what_is_due(new, repository):
    for name in ("dvc.yaml", ".dvcignore", ".dvc/config", ".dvc/.gitignore"):
        (new / name).parent.mkdir(exist_ok=True)
        shutil.copy(repository / name, new / name)
    yaml = YAML(typ="safe")
    params = yaml.load(new / "params.yaml")
    params["studies"]["other"] = yaml.load(new / "params.yaml")["studies"]["interval"] | {"claims": {}, "blocks": 5}
    yaml.dump(params, new / "params.yaml")

    assert sorted(studies_run(new)) == ["interval", "other"]
    new.assert_passes()
    entries = new.entries()
    assert studies_run(new) == []
    assert new.entries() == entries

    params["studies"]["other"]["blocks"] = 6
    yaml.dump(params, new / "params.yaml")
    assert studies_run(new) == ["other"]

    # DVC sees no change here, but the evidence no longer counts.
    (new / f"ledger/{list(new.entries('audit'))[-1]}.json").unlink()
    assert "other: audit passed" in new.shell("dvc", "repro")
    assert new.verdict()["studies"]["other"]["computed_correctly"]
