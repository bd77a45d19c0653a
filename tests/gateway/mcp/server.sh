# An MCP server on standard input and output. $1 is "current", "older", or "brittle": an older one that exits unless
# its first message is the handshake. Each start appends its process id to the file `starts`.
echo $$ >> starts
echo "ready to serve" >&2

result() { printf '{"jsonrpc":"2.0","id":%s,"result":{"resultType":"complete",%s}}\n' "$id" "$1"; }
text() { result "\"content\":[{\"type\":\"text\",\"text\":\"$1\"}]"; }
tool() { printf '{"name":"%s","inputSchema":{"type":"object"}}' "$1"; }
tools="$(tool variables),$(tool pid),$(tool crash),$(tool freeze),$(tool flood),$(tool grow),$(tool fork)"

while read -r line; do
    id=$(printf '%s' "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
    case "$1 $line" in
    current*'"server/discover"'*)
        result '"supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":true},"resources":{"subscribe":true}},"ttlMs":0,"cacheScope":"private"' ;;
    current*'"subscriptions/listen"'*)
        meta="\"_meta\":{\"io.modelcontextprotocol/subscriptionId\":$id}"
        echo "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/subscriptions/acknowledged\",\"params\":{$meta,\"notifications\":{\"toolsListChanged\":true}}}" ;;
    brittle*'"server/discover"'*) exit 1 ;;
    [ob]*'"initialize"'*)
        result '"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true},"resources":{"subscribe":true}},"serverInfo":{"name":"sh","version":"1"}' ;;
    *'"resources/subscribe"'*) result '"_meta":{}' ;;
    *'"resources/read"'*)
        echo '{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"uri":"note://tea"}}'
        result '"contents":[]' ;;
    *'"tools/list"'*) result "\"tools\":[$tools]" ;;
    *'"variables"'*) text "$(env | cut -d= -f1 | tr '\n' ' ')" ;;
    *'"pid"'*) text $$ ;;
    *'"crash"'*) exit 1 ;;
    *'"freeze"'*) while read -r line; do :; done ;;
    *'"flood"'*) text "$(printf '%020000d' 0)" ;;
    *'"fork"'*) sleep 60 > /dev/null & text $! ;;
    *'"grow"'*)
        tools="$tools,$(tool grown)"
        echo "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\",\"params\":{$meta}}"
        text grown ;;
    *'"id":'*) echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"error\":{\"code\":-32601,\"message\":\"no such method\"}}" ;;
    esac
done
