"""`make monitoring`: writes the files."""

from monitoring.files import FOLDER, contents

for name, text in contents().items():
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    (FOLDER / name).write_text(text, "utf-8", newline="\n")
