#!/bin/sh
# An agent that speaks the Agent Client Protocol, written without the crate that viva uses.
# Each question is the shell code of its own turn, without double quotes, and calls the functions below.
# All that viva sends is added to the file `heard` in the folder where viva runs.

hear() { IFS= read -r line && printf '%s\n' "$line" >>"$VIVA_PROJECT_DIR/heard"; }
send() { printf '{"jsonrpc":"2.0",%s}\n' "$(printf %s "$1" | tr "'" '"')"; }
reply() { send "'id':$id,'result':$1"; }
fail() { send "'id':$id,'error':{'code':$1,'message':'$2'}"; stop=; }
update() { send "'method':'session/update','params':{'sessionId':'s','update':{'sessionUpdate':'$1',$2}}"; }
say() { update agent_message_chunk "'content':{'type':'text','text':'$*'}"; }
think() { update agent_thought_chunk "'content':{'type':'text','text':'$*'}"; }

# call ID TOOL PATH, and then: result ID STATUS TEXT
call() { update tool_call "'toolCallId':'$1','title':'Using $2','name':'$2','rawInput':{'file':'$3'},'locations':[{'path':'$3'}]"; }
result() { update tool_call_update "'toolCallId':'$1','status':'$2','content':[{'type':'content','content':{'type':'text','text':'$3'}}]"; }

# As agents tell of a call that have no `name`: unnamed ID TITLE PATH
unnamed() { update tool_call "'toolCallId':'$1','title':'$2','kind':'read','status':'completed','locations':[{'path':'$3'}]"; }

# may TOOL KIND succeeds if viva grants it just once.
may() {
    options="{'optionId':'ever','name':'','kind':'allow_always'},{'optionId':'yes','name':'','kind':'allow_once'}"
    options="$options,{'optionId':'never','name':'','kind':'reject_always'},{'optionId':'no','name':'','kind':'reject_once'}"
    send "'id':'p','method':'session/request_permission','params':{'sessionId':'s','options':[$options],'toolCall':{'toolCallId':'$1','name':'$1','kind':'$2'}}"
    hear
    case $line in *'"optionId":"yes"'*) ;; *) false ;; esac
}

# Asks for what viva did not offer, and says the error's code.
borrow() {
    send "'id':'b','method':'fs/read_text_file','params':{'sessionId':'s','path':'$PWD/a'}"
    hear
    code=${line#*'"code":'}
    say "${code%%,*}"
}

capabilities=
[ -z "${TAKES_SYSTEM_PROMPT:-}" ] || capabilities="'sessionCapabilities':{'systemPrompt':{}}"
[ ! -e upsetting ] || { echo 'bad settings' >&2; exit 1; }
while hear; do
    id=${line#*'"id":'}
    id=${id%%[,\}]*}
    case $line in
    *'"method":"initialize"'*) reply "{'protocolVersion':${VERSION:-1},'agentCapabilities':{$capabilities}}" ;;
    *'"method":"session/new"'*) if [ "${LOGGED_OUT:-}" ]; then fail -32000 'Log in first'; else reply "{'sessionId':'s'}"; fi ;;
    *'"method":"session/prompt"'*)
        turn=${line##*'"text":"'}
        stop=end_turn
        eval "${turn%%\"*}"
        [ -z "$stop" ] || reply "{'stopReason':'$stop'}"
        ;;
    esac
done
