rules:
  # It asks for `uses: $/…` in place of `uses: ./…`, which actionlint rejects. No job checks out anything but its own commit.
  self-repository:
    disable: true
