# Copy to .github/workflows/ of a private repository that holds your config.yaml. docs/deploy.md has the steps.
# config.yaml sets `state: state/state.db`. That folder passes from run to run in the Actions cache.
name: leak-auditor

on:
  schedule:
    - cron: "17 2 * * *"
    - cron: "17 8 * * 1"
  workflow_dispatch:
    inputs:
      task:
        type: choice
        options: [audit, collect, digest]
        default: audit

concurrency:
  group: leak-auditor
  cancel-in-progress: false

permissions:
  contents: read
  id-token: write

jobs:
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    env:
      TASK: ${{ inputs.task || (github.event.schedule == '17 8 * * 1' && 'digest' || 'collect') }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        env:
          GIT_URL: ${{ vars.LEAK_AUDITOR_GIT_URL }}
        run: pip install "git+$GIT_URL"
      - name: Restore the state
        uses: actions/cache/restore@v4
        with:
          path: state
          key: leak-auditor-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: leak-auditor-
      - name: Sign in to AWS
        if: env.TASK != 'digest' && vars.LEAK_AUDITOR_AWS_ROLE != ''
        uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.LEAK_AUDITOR_AWS_ROLE }}
          role-duration-seconds: 14400
          aws-region: us-east-1
      - if: env.TASK == 'audit'
        run: leak-auditor audit -c config.yaml
      - if: env.TASK == 'collect'
        run: leak-auditor collect -c config.yaml --yes
      - if: env.TASK == 'digest'
        env:
          SMTP_PASSWORD: ${{ secrets.SMTP_PASSWORD }}
        run: leak-auditor digest -c config.yaml --since 7d --out reports/digest --send
      # After a failure too: the journal records what was deleted before it.
      - name: Save the state
        if: always() && hashFiles('state/**') != ''
        uses: actions/cache/save@v4
        with:
          path: state
          key: leak-auditor-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Keep the reports
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: reports-${{ github.run_attempt }}
          path: reports
