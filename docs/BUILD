# Pages whose examples the tests read.

exports_files(glob(["*.md"]))
