name: attrib
description: Count a pull request's benchmarks against its base, and fail if they rose past a limit.
branding:
  icon: activity
  color: blue

inputs:
  args:
    description: The flags of attrib count, such as "--go ./... --limit 1%". Quotes group words, and nothing is expanded.
    default: ""
  working-directory:
    description: The folder in which attrib runs.
    default: .
  baseline:
    description: The commit to compare with, in place of the one that the event implies.
    default: ""
  comment:
    description: "true keeps one comment on the pull request up to date. It needs the permission pull-requests: write."
    default: "false"
  token:
    description: The token for the comment. No other step gets it.
    default: ${{ github.token }}
  name:
    description: Names the artifacts, the cache and the comment. Each use of the action in one workflow needs its own.
    default: attrib
  merge:
    description: A pattern of the names of shards. The action then joins those, and args are the flags of attrib merge.
    default: ""
  attrib:
    description: The path of an attrib that is already built. Without one, the action builds its own version.
    default: ""

outputs:
  status:
    description: attrib's exit status. 0 is passed, 1 is a finding, and 2 is no answer.
    value: ${{ steps.gate.outputs.status }}
  run:
    description: The path of the run document, if there is one.
    value: ${{ steps.gate.outputs.run }}

# Inputs and the event reach the scripts only as variables, so that no text from a pull request becomes a command.
runs:
  using: composite
  steps:
    - name: Prepare
      id: start
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        COMMENT: ${{ inputs.comment }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/start.sh"

    - name: Restore attrib's cache
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.start.outputs.kept }}
        key: ${{ steps.start.outputs.key }}
        restore-keys: ${{ steps.start.outputs.prefix }}

    - name: Install attrib and Valgrind
      id: install
      shell: bash
      env:
        GIVEN: ${{ inputs.attrib }}
        KEPT: ${{ steps.start.outputs.kept }}
        MERGE: ${{ inputs.merge }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/install.sh"

    - name: Download the shards
      if: inputs.merge != ''
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ inputs.merge }}.json
        merge-multiple: true
        path: ${{ steps.start.outputs.work }}/shards

    - name: Run the gate
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_PROGRAM: ${{ steps.install.outputs.program }}
        ACTION_KEPT: ${{ steps.start.outputs.kept }}
        ACTION_WORK: ${{ steps.start.outputs.work }}
        ACTION_NAME: ${{ inputs.name }}
        ACTION_ARGS: ${{ inputs.args }}
        ACTION_MERGE: ${{ inputs.merge }}
        ACTION_BASELINE: ${{ inputs.baseline }}
        ACTION_HEAD: ${{ github.event.pull_request.head.sha }}
        ACTION_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/gate.sh"

    - name: Save attrib's cache
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.start.outputs.kept }}
        key: ${{ steps.start.outputs.key }}

    - name: Upload the page
      id: page
      if: steps.gate.outputs.page != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        path: ${{ steps.gate.outputs.page }}
        archive: false

    - name: Upload the run
      if: steps.gate.outputs.run != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}.json
        path: ${{ steps.gate.outputs.run }}
        overwrite: true

    - name: Write the summary and the comment
      shell: bash
      env:
        WORK: ${{ steps.start.outputs.work }}
        NAME: ${{ inputs.name }}
        PAGE_URL: ${{ steps.page.outputs.artifact-url }}
        COMMENT: ${{ inputs.comment }}
        TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/report.sh"

    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.gate.outputs.status }}
      run: exit "${STATUS:-2}"
