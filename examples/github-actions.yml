# Copy to .github/workflows/judge.yml. Commit the pack's calibration/ folder.
name: Judge

on:
  pull_request:
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the project, whose requirements pin voirdire
        run: pip install -r requirements.txt
      - name: A current receipt admits the judge (no call, no key)
        run: voirdire verify --profile support --max-age 90d --junit voirdire.xml
      - name: The served model has not drifted
        if: github.event_name == 'schedule'
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: voirdire verify --profile support --live --junit voirdire.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: voirdire
          path: voirdire.xml
