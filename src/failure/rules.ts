import type { Kind } from "./failure"
import type { Report } from "./report"

export type Verdict = {
  kind: Kind
  /** The account is at fault: a quota or a key for all its models, or an overflow of a limit that is its own. */
  account?: true
  /** Nothing comes back by itself, unless the provider says when. */
  empty?: true
  sharedContext?: true
}

/** Any one of `says` is enough. They match `Report.words`, and every gap in them is bounded. */
export type Rules = Verdict & { says: readonly RegExp[]; when?: (report: Report) => boolean }

const notThrottled = (report: Report): boolean => report.status !== 429
const notRejected = (report: Report): boolean => report.status !== 400 && report.status !== 422
const notDenied = (report: Report): boolean => ![401, 402, 403, 429].includes(report.status ?? 0)

/** The first match wins, so wording that borrows another kind's words comes before that kind. */
export const RULES: readonly Rules[] = [
  // Larger than the account may ever send, however long it waits.
  {
    kind: "context_overflow",
    account: true,
    says: [
      /request too large.{0,240}(?:per min|\b[io]?tpm\b|limit \d{1,9}, requested)/,
      /prompt tokens limit exceeded|tokens limit reached/,
    ],
  },
  { kind: "context_overflow", sharedContext: true, says: [/context size has been exceeded|space in the kv cache/] },
  {
    kind: "content_policy",
    says: [
      /content (?:management |moderation )?(?:filter|polic)|responsible ai policy|prohibited content|cyber policy/,
      /(?:violat|flagged|blocked|rejected|refused).{0,60}(?:usage (?:polic|guideline)|safety|moderation|guardrail)/,
      /(?:input|prompt|content|request|message|output|response) (?:was|has been|is|got) flagged|moderation block/,
      /(?:inappropriate|unsafe|sensitive|harmful) (?:content|words?|information)|(?:new|is) sensitive|content blocked/,
      /data inspection failed|content exists risk|considered high risk|safety (?:check|filter|system|reasons)|^safety$/m,
      /敏感|违规|不安全|内容审核|不合规/,
    ],
  },
  // A model that cannot do what every agent's request needs.
  {
    kind: "model_unavailable",
    says: [
      /not support (?:tools|(?:tool|function) (?:use|call)|streaming|chat)|no endpoints (?:found|available)/,
      /(?:\btools?|tool (?:use|calling)|function call(?:ing|s)?) (?:is|are) (?:not (?:supported|enabled)|unsupported)/,
      /enable auto tool choice|requires --jinja/,
      /extra usage is required|(?:long context|1m context).{0,40}not (?:yet )?available/,
    ],
  },
  // These speak of tokens and sizes, but are about load.
  { kind: "overloaded", says: [/high demand|peak load|(?:tier|server|model) capacity (?:exceeded|exhausted)/] },
  { kind: "quota", empty: true, says: [/more credits, or fewer|can only afford|more credits are required/] },
  {
    kind: "context_overflow",
    when: notThrottled,
    says: [
      /context (?:length|window|size|limit) (?:is |was )?(?:exceed|full|of only)|context.{0,6}overflow|maximum context/,
      /(?:exceed|(?:longer|larger|greater|more) than|too (?:large|long) for).{0,60}context (?:length|window|size|limit)/,
      /(?:prompt|input|conversation|context|messages?|text) (?:is |are |was )?too (?:long|large)|exceeds? context/,
      /(?:input|prompt|message) (?:token|length).{0,50}(?:exceed|should be|too long)|(?:max|maximum) (?:prompt|model) len/,
      /exceeded (?:model token|max(?:imum)? (?:message )?token)|prompt exceeds|too many (?:input|total text)|reduce the length/,
      /(?:request|payload|entity|body) (?:is )?too (?:large|big)|request (?:body |payload )?(?:size )?exceeds the (?:max|limit)/,
      /inputs tokens \+ max new tokens|tokens to keep|n keep.{0,20}n ctx/,
      /上下文.{0,12}(?:超|过长)|超.{0,12}(?:上下文|最大长度)|(?:输入|prompt) ?(?:过长|超长)/,
    ],
  },
  {
    kind: "bad_request",
    when: notDenied,
    says: [
      /template error|jinja|chat template|roles? must alternate|(?:system|first|last) message must|must be followed by/,
      /tool (?:use|result|call)s?\b.{0,80}(?:without|corresponding|must (?:be|have)|not found)|no tool (?:output|call) found/,
      /(?:invalid|unsupported|unknown|unrecognized|missing required) (?:api |request )?(?:param|field|variant|propert)(?!.{0,40}model)/,
      /invalid (?:schema|json|value|type|image|base64|message|role|tool|function|signature in|content)(?!.{0,12}(?:model|response))/,
      /extra inputs are not|field required|input should be|failed to deserialize the json body|cannot unmarshal/,
      /(?:thinking|thought|reasoning|encrypted) (?:blocks?|signature|content).{0,80}(?:missing|must|cannot|not be|invalid)/,
      /(?:max (?:completion |output )?tokens|temperature|top [pk]).{0,50}(?:must|should|too large|invalid|exceed|not support)/,
      /(?:download|fetch|decod|process|load)(?:e|ing)? (?:the )?(?:image|file|multimodal)|while downloading|image exceeds/,
      /parse tool call arguments|parameters? (?:is|are) (?:illegal|invalid)|assistant (?:message |response )?prefill/,
      /(?:item|previous response) with id.{0,100}not found|参数.{0,6}(?:错误|有误|非法|无效|不合法)/,
    ],
  },
  // Per-minute limits, which often call themselves quotas and mention billing.
  { kind: "quota", empty: true, says: [/quota exceeded for metric.{0,160}limit: 0\b/] },
  {
    kind: "quota",
    says: [/per day|\b[rt]pd\b|free (?:usage|tier|quota|allocat).{0,40}(?:limit error|exhaust|exceed|only)/],
  },
  {
    kind: "rate_limit",
    says: [/per (?:min|sec)|\b(?:[rt]pm|qp[sm])\b|#token limit|rate quota|concurren(?:t|cy).{0,30}(?:limit|exceed)/],
  },
  // One model's allowance.
  {
    kind: "quota",
    says: [
      /credentials for (?:the )?model|all (?:credentials|accounts|keys).{0,80}(?:exhausted|cooling)|model cooldown/,
      /(?:quota|usage limit|capacity on|allowance).{0,30}(?:this|for|per) model|premium (?:request|model).{0,30}(?:limit|quota)/,
    ],
  },
  {
    kind: "quota",
    account: true,
    empty: true,
    says: [
      /(?:insufficient|not enough|out of|\bno|negative|depleted your) (?:\w{1,12} ){0,2}(?:balance|credits?|funds)\b/,
      /(?:balance|credits?|funds)\b.{0,24}(?:too low|insufficient|not enough|exhausted|depleted|used up|run out|expired)/,
      /(?:purchase|buy|add) (?:more )?credits|used all available credits|credits error|(?:positive|any) (?:balance|credits)|recharge/,
      /arrear|overdue|past due|unpaid|good standing|(?:no|add a|valid) (?:payment method|credit card)|payment method is/,
      /billing (?:hard limit|not active|error|(?:is |has been )?(?:disabled|not enabled)|to be enabled)/,
      /(?:exceeded|over) (?:\w{1,8} )?budget|budget (?:has been |limit )?(?:exceeded|reached|exhausted)/,
      /(?:spend(?:ing)?|credit|key) (?:limit|cap)|(?:user|token) quota (?:is )?(?:not enough|exhausted)|insufficient user quota/,
      /^insufficient quota$[\s\S]{0,200}exceeded your current quota/m,
      /(?:subscription|plan|package|trial) (?:has |is )?(?:expired|ended|inactive)|no active subscription/,
      /余额不足|欠费|额度(?:不足|已用尽|失败)|请充值|套餐已到期/,
    ],
  },
  {
    kind: "quota",
    account: true,
    says: [
      /usage limits? (?:has been |was )?(?:reached|exceeded)|(?:reached|hit|exceeded) your.{0,40}usage (?:limit|quota)/,
      /(?:weekly|monthly|\d[ -]hour|session)(?:\/\w{1,8})? (?:usage )?limit|使用上限/,
    ],
  },
  {
    kind: "quota",
    says: [
      /quota.{0,40}(?:exceed|exhaust|reached|used up|reset)|(?:exceed|exhaust|reached|insufficient|out of|\bno).{0,40}quota/,
      /daily.{0,30}(?:limit|allocation)|usage limit|limit exhausted|payment required|配额|额度|限额/,
    ],
  },
  {
    kind: "model_unavailable",
    says: [
      /\bmodels?\b.{0,120}(?:not (?:be )?found|not exist|no longer|decommissioned|deprecated|retired|end of life|discontinued)/,
      /\bmodel(?: id| name)?:?(?: \S{1,80}){0,3} (?:is |was )?(?:not (?:currently )?(?:supported|available|enabled|allowed|accessible)|unsupported)/,
      /(?:unknown|unsupported|invalid|no such|unavailable|not a valid|not a chat|not find(?: the)?) model\b(?! (?:output|response))/,
      /model(?: identifier| id| name)?(?: \S{1,80})? is (?:invalid|disabled|unavailable)|supported (?:api )?model names/,
      /(?:access|permission|entitle|not allowed|not authorized).{0,40}\bmodel\b|model access|must be verified|use case details/,
      /model.{0,40}requires? (?:a |an )?(?:\w{1,12} )?(?:subscription|plan|upgrade)|(?:plan|tier) does not (?:yet )?include/,
      /deployment.{0,40}not (?:found|exist)|on demand throughput|no router for|no (?:allowed providers|models? loaded)/,
      /only supported in v1|not supported in the v1|unsupported api for model|non serverless/,
      /模型.{0,40}(?:不存在|不支持|已下线|未开通)|无权.{0,8}模型|不支持.{0,8}模型|无可用渠道|no available channel/,
    ],
  },
  {
    kind: "auth",
    account: true,
    says: [
      /(?:invalid|incorrect|missing|expired|revoked|wrong|\bno) (?:\w{1,12} )?(?:api ?key|(?:access|auth|bearer|refresh) token)/,
      /(?:api ?key|(?:access|o ?auth|security|refresh|ide|authentication) token).{0,50}(?:invalid|not valid|expired|revoked|missing|leaked|not found|disabled)/,
      /(?:invalid|bad|expired|no auth) (?:authentication|credentials|grant)|token (?:has |is )?expired|expired token/,
      /(?:account|organi[sz]ation|workspace|project|consumer).{0,50}(?:disabled|suspended|deactivated|banned|terminated)/,
      /(?:sign|log)(?:g?ing)? ?in again|token refresh failed|credential is only authorized|authorization header/,
      /(?:location|country|region|territory).{0,30}not supported|unsupported (?:countr|region)/,
      /无效的?(?:令牌|密钥)|(?:令牌|密钥).{0,6}(?:无效|过期|不正确)|身份验证失败/,
    ],
  },
  {
    kind: "overloaded",
    says: [
      /overload|(?:at|over|no|out of|insufficient) capacity|capacity (?:exceeded|constraint)|high (?:load|traffic)|heavy load/,
      /(?:service|server|upstream|provider|temporarily|currently) (?:is )?unavailable|(?:server|service|system|too) (?:is )?busy/,
      /loading model|model (?:is )?(?:currently |still )?(?:loading|not ready|unloaded)|no slots? available|queue (?:is full|exceeded)/,
      /(?:failed to load|error loading|unable to load) (?:the )?model|out of memory|more system memory|cuda error/,
      /(?:runner|engine|model|process|worker).{0,30}(?:crashed|terminated|unexpectedly stopped|is dead)|degraded/,
      /no (?:healthy|available) (?:upstream|deployment|provider|account|server)|no (?:deployments|instances|auth) available/,
      /负载|繁忙|过载|访问量过大/,
    ],
  },
  {
    kind: "rate_limit",
    says: [
      /rate ?limit|too many (?:\w{1,12} )?(?:requests|tokens|connections)|throttl|resource (?:has been )?exhausted/,
      /slow down|too (?:quickly|frequent)|request limit|频率|频繁|限流|并发|速率/,
    ],
  },
  // A connection that was never made is not a silence, even if it timed out.
  { kind: "unreachable", says: [/connect(?:ion)? (?:timeout|timed out)|\betimedout\b/] },
  {
    kind: "stall",
    when: notRejected,
    says: [/timed out|(?<!gateway )\btime ?out\b|deadline exceeded|超时/],
  },
  {
    kind: "unreachable",
    says: [
      /\be(?:conn(?:refused|reset|aborted)|notfound|(?:host|net)(?:unreach|down)|pipe)\b|eai again|und err socket|getaddrinfo/,
      /connection (?:was |has been )?(?:refused|reset|closed|lost|error|failed|aborted|terminated)|(?:unable to|cannot|failed to) connect/,
      /fetch failed|failed to fetch|network (?:error|failure)|unreachable|transport (?:failed|error)|typo in the url|no such host/,
      /socket (?:hang up|closed|disconnected|error)|open socket|other side closed|^terminated$|broken pipe|upstream connect error/m,
      /stream (?:was )?(?:ended|closed|disconnected|interrupted|failed|terminated)|premature|unexpected eof|incomplete (?:chunked|stream)/,
      /certificate|\b(?:tls|ssl)\b.{0,30}(?:error|fail|handshake|version)|empty (?:response|reply|stream)/,
    ],
  },
  {
    kind: "overloaded",
    says: [
      /(?:try(?:ing)? again|retry)(?: \w{1,10}){0,2} (?:later|soon|shortly|(?:in|after) (?:\d|a (?:few|mom|min)))|稍后.{0,2}试/,
    ],
  },
  // The user's interrupt.
  {
    kind: "bad_request",
    when: (report) => !report.answered && !report.status,
    says: [/\babort(?:ed| error)|cancell?ed/],
  },
]

/** Labels that servers also put on other errors, so they yield to a status that says more. */
export const BLAMES_REQUEST =
  /invalid (?:request|argument|input|parameter)|bad request|validation (?:error|exception)|malformed request/

/** No more than "something went wrong", which is what a 500 says. */
export const BLAMES_SERVER =
  /(?:internal|server|upstream|api|provider) (?:server |returned )?error|^(?:internal|unavailable)$|bad gateway|gateway time ?out|error (?:occurred )?while processing/m

/** Marks of an error that a gateway passes on from one provider of many. */
export const RELAYED = /error from provider|provider returned|upstream|received model group|litellm\.|上游/

/** What a status means when the words say nothing. Any other 5xx is `overloaded`. */
export const BY_STATUS: Readonly<Record<number, Verdict>> = {
  401: { kind: "auth", account: true },
  402: { kind: "quota", empty: true },
  403: { kind: "auth" },
  404: { kind: "model_unavailable" },
  407: { kind: "unreachable" },
  408: { kind: "stall" },
  410: { kind: "model_unavailable" },
  413: { kind: "context_overflow" },
  424: { kind: "overloaded" },
  429: { kind: "rate_limit" },
  498: { kind: "overloaded" },
}
