name: refresh

# Keys and levels lapse with time, and a page shows what held when it was built.
# After 60 quiet days GitHub disables a scheduled workflow, for pushes too. So deploy has no schedule itself.
on:
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  refresh:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: write
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh api --method POST "repos/$GITHUB_REPOSITORY/actions/workflows/deploy.yml/dispatches" -f ref=<< branch >>
