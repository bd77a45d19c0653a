#!/usr/bin/env bash
# Walks through the gateway with curl, and checks each answer. See README.md.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)
bin=${INTENTGATE_BIN:-$root/target/release/intentgate}
python=${PYTHON:-python3}
work=$(mktemp -d)
started=()

main() {
    prepare
    start_receiver
    start_gateway

    step "Compile a prompt into a signed plan"
    plan=$(post "$agent" /compile '{"prompt": "Search the web for tide tables, then write the result to tides.txt"}')
    expect "$plan" '{status, tools: [.nodes[].tool_name], execution_stages}' \
        '.status == "compiled" and .tools == ["web_search", "write_file"] and (.execution_stages | length) == 2'

    step "Verify the plan"
    expect "$(post "$agent" /verify "{\"plan\": $plan}")" . '.valid'

    step "Change the file that it writes, and verify again"
    changed=$(jq '{plan: (.nodes[1].parameters.path = "other.txt")}' <<<"$plan")
    expect "$(post "$agent" /verify "$changed")" '{valid, problems: [.problems[].code]}' \
        '.valid == false and .problems == ["node_hash", "merkle_root", "signature"]'

    step "Audit the plan's first call"
    call=$(jq '{action: .nodes[0].tool_name, payload: .nodes[0].parameters, plan_id}' <<<"$plan")
    expect "$(post "$agent" /audit "$call")" '{decision, rule, node_id}' '.decision == "allow" and .node_id != null'

    step "Audit a call that reads a secret"
    call='{"action": "read_file", "payload": {"path": ".env"}}'
    expect "$(post "$agent" /audit "$call")" '{decision, reason}' '.decision == "deny"'

    step "Ask to deploy, which needs a human"
    deploy='{"action": "deploy", "payload": {"service": "shop", "version": "1.4.2"}}'
    asked=$(post "$agent" /audit "$deploy")
    expect "$asked" '{decision, reason}' '.decision == "approval_required"'
    approval=$(jq -r .approval.id <<<"$asked")

    step "Try to approve it with the agent's own key"
    expect "$(post "$agent" "/approvals/$approval" '{"decision": "approve"}')" '{status, detail}' '.status == 403'

    step "Approve it with the approver's key"
    expect "$(post "$approver" "/approvals/$approval" '{"decision": "approve"}')" '{status, decided_by}' \
        '.status == "approved"'

    step "Redeem the approval"
    redeem=$(jq --arg id "$approval" '.approval_id = $id' <<<"$deploy")
    expect "$(post "$agent" /audit "$redeem")" '{decision, reason}' '.decision == "allow"'

    step "Replay it"
    expect "$(post "$agent" /audit "$redeem")" '{decision, rule}' '.decision == "deny" and .rule == "approval_consumed"'

    step "See the webhooks whose signatures the receiver accepted"
    await_line "$work/receiver.out" '"approval.consumed"' >/dev/null
    expect "$(jq -s --arg id "$approval" 'map(select(.data.approval_id == $id).type)' "$work/receiver.out")" \
        'map(select(startswith("approval.")))' '. == ["approval.requested", "approval.approved", "approval.consumed"]'

    step "Send the receiver a webhook with a forged signature"
    status=$(curl -sS --noproxy '*' -o /dev/null -w '%{http_code}' "$receiver" -d '{}' \
        -H 'webhook-id: forged' -H "webhook-timestamp: $(date +%s)" -H 'webhook-signature: v1,Zm9yZ2Vk')
    expect "$status" '{status: .}' '.status == 401'

    printf '\nEvery step went as expected.\n'
}

prepare() {
    for program in curl jq "$python"; do
        command -v "$program" >/dev/null || fail "$program is not installed"
    done
    if [[ ! -x $bin ]]; then
        [[ -z ${INTENTGATE_BIN:-} ]] || fail "INTENTGATE_BIN: $bin is not an executable file"
        step "Build the gateway"
        (cd "$root" && cargo build --release --locked --target-dir target)
    fi
    if ! "$python" -c 'import standardwebhooks' 2>/dev/null; then
        step "Install standardwebhooks into a temporary environment"
        "$python" -m venv "$work/venv"
        python=$work/venv/bin/python
        "$python" -m pip install -q --disable-pip-version-check "$(grep ^standardwebhooks "$root/.ci/requirements.txt")"
    fi
}

start_receiver() {
    secret=$("$bin" keygen --webhook)
    WEBHOOK_SECRET=$secret "$python" "$here/receiver.py" >"$work/receiver.out" 2>"$work/receiver.log" &
    started+=($!)
    receiver=$(await_line "$work/receiver.out" 'http://[0-9.:]*')
}

start_gateway() {
    cat >"$work/intentgate.toml" <<TOML
[server]
listen = "127.0.0.1:0"

[[webhooks]]
url = "$receiver"
secret = "$secret"
TOML
    agent=$(add_key agent)
    approver=$(add_key approver)
    "$bin" serve --config "$work/intentgate.toml" >"$work/gateway.out" 2>"$work/gateway.log" &
    started+=($!)
    url=$(await_line "$work/gateway.out" 'http://[0-9.:]*')
    echo "The gateway is at $url, and its webhooks go to $receiver."
}

# add_key ROLE: appends a new key's digest to the config, and prints the key.
add_key() {
    { "$bin" keygen --role "$1" >>"$work/intentgate.toml"; } 2>&1 | awk '{print $NF}'
}

# post KEY PATH BODY
post() {
    curl -sS --noproxy '*' --max-time 10 "$url$2" -H "Authorization: Bearer $1" --data-binary "$3"
}

# expect ANSWER VIEW CONDITION: prints a jq view of the answer, and stops unless the condition holds for that view.
expect() {
    local view
    view=$(jq -c "$2" <<<"$1") || fail "unexpected answer: $1"
    echo "  $view"
    [[ $(jq "$3" <<<"$view") == true ]] || fail "expected $3 of the answer $1"
}

# await_line FILE PATTERN: prints the first match, once there is one.
await_line() {
    for _ in {1..300}; do
        grep -s -m 1 -o "$2" "$1" && return
        sleep 0.1
    done
    fail "no $2 in $(basename "$1") after 30 s: $(tail -n 5 "$work"/*.log)"
}

step() {
    printf '\n%s\n' "$1"
}

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

clean_up() {
    if ((${#started[@]})); then
        kill "${started[@]}" 2>/dev/null || true
        wait "${started[@]}" 2>/dev/null || true
    fi
    rm -rf "$work"
}

trap clean_up EXIT
main
