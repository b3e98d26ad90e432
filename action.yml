name: rocm-migrate
description: Check that a CUDA project can run on AMD ROCm, or open the pull request that ports it.
branding:
  icon: cpu
  color: red

inputs:
  mode:
    description: "`check` reports, and fails on findings. `pr` reports, and opens or updates the pull request."
    default: check
  path:
    description: The project's folder. In `check` mode it may be a git URL.
    default: "."
  fail-on:
    description: In `check` mode, which findings fail the job. One of `mechanical`, `manual`, `blocking` and `never`.
    default: mechanical
  args:
    description: Flags that choose rules and files, such as `--profile minimal`, separated by spaces or line breaks.
    default: ""
  token:
    description: In `pr` mode, the token that pushes the branch and opens the pull request.
    default: ${{ github.token }}
  base:
    description: In `pr` mode, the branch to merge into.
    default: ""
  branch:
    description: In `pr` mode, the branch to push.
    default: ""
  draft:
    description: In `pr` mode, `true` opens a draft.
    default: "false"
  python-version:
    description: The Python that runs rocm-migrate. The job's own Python stays as it is.
    default: "3.13"

outputs:
  verdict:
    description: "`ready`, `ready-after-apply` or `blocked`."
    value: ${{ steps.scan.outputs.verdict }}
  fully-analysed:
    description: "`false` if a file that may contain a blocker was not analysed."
    value: ${{ steps.scan.outputs.fully-analysed }}
  score:
    description: The percentage of GPU-specific locations that work on ROCm as they are.
    value: ${{ steps.scan.outputs.score }}
  html:
    description: The path of the HTML report.
    value: ${{ steps.scan.outputs.html }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.scan.outputs.json }}
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.scan.outputs.sarif }}
  pull-request-url:
    description: In `pr` mode, the pull request's address. Empty if there was nothing to change.
    value: ${{ steps.pr.outputs.url }}

# Inputs reach the scripts only as variables. `python -I` keeps the project's files off sys.path.
runs:
  using: composite
  steps:
    - name: Check the inputs
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        case $MODE in
          check | pr) ;;
          *) echo "::error::The input mode must be check or pr."; exit 2 ;;
        esac
        case $FAIL_ON in
          blocking | manual | mechanical | never) ;;
          *) echo "::error::The input fail-on must be blocking, manual, mechanical or never."; exit 2 ;;
        esac

    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install rocm-migrate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/rocm-migrate.XXXXXX")
        "$PYTHON" -I -m venv "$folder/venv"
        python=$folder/venv/bin/python
        [ "$RUNNER_OS" != Windows ] || python=$folder/venv/Scripts/python.exe
        "$python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        printf '%s\n' "folder=$folder" "python=$python" >>"$GITHUB_OUTPUT"

    - id: scan
      name: Scan
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        REPORT: ${{ steps.install.outputs.folder }}/rocm-report
        PROJECT: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        FAIL_ON: ${{ inputs.mode == 'pr' && 'never' || inputs.fail-on }}
      run: |
        read -r -d '' -a flags <<<"$ARGS" || true
        [ "$FAIL_ON" = never ] || flags+=(--fail-on "$FAIL_ON")
        for form in md html json sarif; do flags+=(-o "$REPORT.$form"); done

        # The log quotes the project's code, which must not be read as workflow commands.
        resume=$("$PYTHON" -I -c 'import secrets; print(end=secrets.token_hex())')
        echo "::stop-commands::$resume"
        status=0
        "$PYTHON" -I -m rocm_migrate scan "${flags[@]}" -o - -- "$PROJECT" 2>&1 || status=$?
        echo "::$resume::"
        [ "$status" -lt 2 ] || exit "$status"

        cat "$REPORT.md" >>"$GITHUB_STEP_SUMMARY"
        {
          for form in html json sarif; do echo "$form=$REPORT.$form"; done
          "$PYTHON" -I -c 'import json, sys; print("verdict={verdict}\nscore={score}\nfully-analysed={fully_analysed}".format(**json.load(sys.stdin)).lower())' <"$REPORT.json"
        } >>"$GITHUB_OUTPUT"
        if [ "$status" = 1 ] && [ "$FAIL_ON" != never ]; then
          echo "::error::This project needs changes for ROCm. The job summary lists them."
          exit 1
        fi

    - id: pr
      name: Open or update the pull request
      if: inputs.mode == 'pr'
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        PROJECT: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        BASE: ${{ inputs.base }}
        BRANCH: ${{ inputs.branch }}
        DRAFT: ${{ inputs.draft }}
        GH_TOKEN: ${{ inputs.token }}
      run: |
        read -r -d '' -a flags <<<"$ARGS" || true
        flags+=(--forge github --api-url "$GITHUB_API_URL")
        [ -z "$BASE" ] || flags+=(--base "$BASE")
        [ -z "$BRANCH" ] || flags+=(--branch "$BRANCH")
        [ "$DRAFT" != true ] || flags+=(--draft)

        resume=$("$PYTHON" -I -c 'import secrets; print(end=secrets.token_hex())')
        echo "::stop-commands::$resume"
        status=0
        { url=$("$PYTHON" -I -m rocm_migrate pr "${flags[@]}" -- "$PROJECT") || status=$?; } 2>&1
        echo "::$resume::"
        [ "$status" = 0 ] || exit "$status"

        echo "url=$url" >>"$GITHUB_OUTPUT"
        [ -z "$url" ] || printf '\nPull request: %s\n' "$url" | tee -a "$GITHUB_STEP_SUMMARY"
