import type { Kind } from "../options/kinds"
import type { Detail } from "./failure"
import type { Report } from "./report"

export type Verdict = {
  kind: Kind
  /** The account is at fault: a quota or a key for all its models, or an overflow of a limit that is its own. */
  account?: true
  /** Nothing comes back by itself, unless the provider says when. */
  empty?: true
  sharedContext?: true
  detail?: Detail
  /** The user stopped the request. */
  interrupt?: true
}

/** Any one of `says` is enough. They match `Report.words`, and every gap in them is bounded. */
export type Rules = Verdict & { says: readonly RegExp[]; when?: (report: Report) => boolean }

const REQUEST_PART = [
  /\b(?:messages?|roles?|prompt|contents?|images?|audio|video|pdf|mime|media|tools?|function (?:call|resp|decl)\w*)\b/,
  /\b(?:param(?:eter)?s?|fields?|schema|propert(?:y|ies)|arguments?|json|format|value|header|tokens|stream mode)\b/,
  /\b(?:thinking|reasoning|effort|signature|temperature|top [pk]|penalty|cache control|prefill|logprobs|stop)\b/,
  /\b(?:instructions?|documents?|files?|attachments?|turns?|conversation|history|items?|blocks?|grammar|beta flag)\b/,
  /\b(?:multimodal|vision|modalit\w{1,3}|caching|verbosity|service tier|web search|structured outputs?|text)\b/,
  /参数|字段|格式|消息|图片|图像|文件|内容|工具|思考/,
]
const ACCOUNT = /\byour (?:account|organi[sz]ation|workspace|plan|subscription|trial|balance|wallet)\b/
/** A ban cites the same policies as a refusal of one prompt. */
const BANS = [
  /(?:account|organi[sz]ation|workspace|consumer).{0,50}(?:disabled|suspended|deactivated|banned|been restricted)/,
  /(?:account|resource|project|user|key|access) (?:has been|is|was) (?:\w{1,12} )?(?:b?locked|suspended|terminated)/,
  /(?:deactivated|suspended|banned) (?:account|workspace|user)|service has been disabled|access terminated/,
  /(?:账[户号]|用户).{0,16}(?:封禁|禁用|锁定|冻结|停用)/,
]

/** Sizes and allowances that compacting does not help with. */
const OTHER_SIZE =
  /max(?:imum)? (?:(?:output|completion|new) )?tokens(?! allowed)|\b(?:output|budget|images?|files?|tools?|name|schema|deadline|cache)\b|\b(?:today|daily|month\w{0,2}|plan|account|free|usage)\b/

const isNot =
  (...statuses: number[]) =>
  (report: Report): boolean =>
    !statuses.includes(report.status ?? 0)
/** The parameter that the error points at. */
const param = (report: Report): string => report.fields.findLast(({ key }) => /^(?:param|loc)$/.test(key))?.value ?? ""
/** An error names its subject first; the advice that follows can name anything. */
const namesPart = (report: Report): boolean => {
  const subject = report.prose.split(ACCOUNT, 1)[0] ?? ""
  return /^(?!model$)[a-z]/.test(param(report)) || REQUEST_PART.some((part) => part.test(subject))
}
/** Whether the status leaves the cause open, as 400 and 500 do. */
const isVague = ({ status = 0 }: Report): boolean => status <= 500 && !BY_STATUS[status]
const isAboutRequest = (report: Report): boolean => isVague(report) && namesPart(report)
const isAboutOther = (report: Report): boolean => isVague(report) && !namesPart(report)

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
  {
    kind: "rate_limit",
    detail: "concurrency",
    when: (report) => !/per (?:min|day)|\b[rt]p[md]\b/.test(report.prose),
    says: [
      /concurren(?:t|cy).{0,30}(?:limit|exceed|reached)|(?:max|high|many|exceed|limit|reduce).{0,30}concurren(?:t|cy)/,
      /(?:many|max\w{0,4}) (?:parallel|simultaneous|active) (?:req|conn)|in flight requests|^(?:1302|1041)$|并发/m,
    ],
  },
  { kind: "context_overflow", sharedContext: true, says: [/context size has been exceeded|space in the kv cache/] },
  {
    kind: "content_policy",
    when: (report) => isNot(401, 402)(report) && !BANS.some((ban) => ban.test(report.words)),
    says: [
      /content (?:management |moderation )?(?:filter|polic)|responsible ai policy|prohibited content|cyber policy/,
      /(?:violat|flagged|blocked|rejected|refused).{0,60}(?:usage (?:polic|guideline)|safety|moderation|guardrail)/,
      /(?:input|prompt|content|request|message|output|response) (?:was|has been|is|got) flagged|moderation block/,
      /(?:inappropriate|unsafe|sensitive|harmful) (?:content|words?|information)|(?:new|is) sensitive/,
      /data inspection failed|content (?:exists risk|blocked)|considered high risk|infringement|censorship/,
      /safety (?:check|filter|system|reasons)|safeguards|prompt injection|^(?:safety|recitation|refusal)$/m,
      /(?:prompt|content|input|output).{0,40}\b(?:is|was|been) blocked|prompt blocked|\bmoderated\b|\bnsfw\b/,
      /(?:against|breach\w{0,3}|contrary to).{0,30}(?:(?:use|usage|content) (?:polic|guideline)|terms of)/,
      /敏感|违规|不安全|内容审[核查]|不合规|策略阻止/,
    ],
  },
  // The model is healthy, whatever the status: it lacks something that this request happens to need.
  {
    kind: "bad_request",
    when: isNot(429),
    says: [
      /(?:\bnot?\b|cannot).{0,30}(?:supports?|accepts?|handle) (?:\w{1,9} ){0,2}(?:image|vision|audio|video|pdf|file|multimodal)/,
      /no (?:endpoints?|providers?).{0,40}(?:parameters|tool choice)|blocks must (?:be non|contain)/,
    ],
  },
  // A model that cannot do what every agent's request needs.
  {
    kind: "model_unavailable",
    says: [
      /not support (?:tools|(?:tool|function) (?:use|call)|streaming|chat)|no endpoints (?:found|available)/,
      /(?:\btools?|tool (?:use|calling)|function call(?:ing|s)?) (?:is|are) (?:not (?:supported|enabled)|unsupported)/,
      /enable auto tool choice|requires --jinja|unsupported param: tools|invalid value for model\b/,
      /(?:extra usage|usage credits) (?:is |are )?required|(?:long|1m) context.{0,40}not (?:yet )?available/,
      /organi[sz]ation must be verified|(?:plan|tier|subscription) (?:only supports|supports only)/,
    ],
  },
  {
    kind: "model_unavailable",
    when: (report) => isVague(report) && param(report) === "model",
    says: [/invalid (?!request error)|unsupported|should be|one of|\bnot\b/],
  },
  // These speak of tokens and sizes, but are about load or money.
  { kind: "overloaded", says: [/high demand|peak load|(?:tier|server|model) capacity (?:exceeded|exhausted)/] },
  { kind: "quota", empty: true, says: [/more credits, or fewer|can only afford|more credits are required|预扣费/] },
  // The fault is in the reply, though the words are those for a bad request.
  {
    kind: "overloaded",
    says: [
      /model (?:produced|generated|returned) (?:an )?invalid|bad response body/,
      /ended its reply with|malformed function call|failed to call a function|tool use failed/,
    ],
  },
  {
    kind: "context_overflow",
    when: isNot(429),
    says: [
      /context (?:length|window|size|limit) (?:is |was )?(?:exceed|full|reached|(?:of )?only)|context.{0,6}overflow/,
      /(?:exceed|(?:longer|larger|greater|more) than|too (?:large|long) for).{0,60}context(?! deadline| cancel)/,
      /(?:prompt|input|conversation|context|messages?|text) (?:is |are |was )?too (?:long|large)/,
      /(?:input|prompt|message) (?:token|length)(?!.{0,20}per ).{0,50}(?:exceed|should be|too long)/,
      /max(?:imum)? (?:context|(?:prompt|model|sequence) len)|reduce the length|too many (?:input|total text)/,
      /exceeded (?:model token|max(?:imum)? (?:message )?token)|prompt exceeds|number of tokens.{0,60}exceed/,
      /(?:request|payload|entity|body) (?:is )?too (?:large|big)|(?:body|payload|request|message) size.{0,16} exceeds/,
      /inputs tokens \+ max new tokens|tokens to keep|n keep.{0,20}n ctx|tokens must be at least 1, got -/,
      /\b(?:total|input|prompt)(?:.{0,12} tokens\)?)? (?:is too large|exceed)(?!.{0,60}(?:per |rate|quota))/,
      /(?:only|up to|at most) [\d,.]{1,9}[km]? (?:tokens? )?(?:of )?context|exceeds? (?:the )?max(?:imum)? message token/,
      /(?:对话|内容|文本|消息).{0,6}[太过]长|token.{0,8}超[过出].{0,6}模型|上下文.{0,12}(?:超|过长)|超.{0,12}(?:上下文|最大长度)|(?:输入|prompt) ?(?:过长|超长)/,
    ],
  },
  {
    kind: "bad_request",
    when: isNot(401, 402, 403, 429),
    says: [
      /template error|jinja|chat template|roles? must alternate|(?:system|first|last) message must/,
      /tool (?:use|result|call)s?\b.{0,80}(?:without|corresponding|must (?:be|have)|not found)|\bno tool (?:out|call)/,
      /(?:unsupported|unknown|unrecognized|missing required) (?:request )?(?:param|field|variant|propert|value)/,
      /(?:invalid|illegal) (?:schema|value|type|image|base64|message|role|tool|content)(?!.{0,12}\bmodel\b)/,
      /extra inputs are not|field required|input should be|deserialize the json body|unmarshal.{0,60}request/,
      /(?:thinking|thought|reasoning|encrypted) (?:block|signature|content).{0,80}(?:missing|must|not|valid|required)/,
      /(?:max (?:\w{1,10} )?tokens|temperature|top [pk]).{0,50}(?:must|should|too large|invalid|exceed|not support)/,
      /(?:download|fetch|decod|process|load)(?:e|ing)? (?:the )?(?:image|multimodal)|while downloading|image exceeds/,
      /parse (?:tool call arguments|messages|grammar)|convert request failed|fetch content/,
      /no user query|parameters? (?:is|are) illegal|assistant (?:\w{1,8} )?prefill/,
      /(?:item|previous response) with id.{0,100}not found|\b(?:messages|tools|input|contents)(?:\.\d|\[\d)/,
      /\b(?:param(?:eter)?|images?|thinking|effort|format|role)\b.{0,40}not (?:allowed|supported)|request is not supp/,
    ],
  },
  { kind: "quota", empty: true, says: [/quota exceeded for metric.{0,160}limit: 0\b/] },
  {
    kind: "quota",
    says: [/per day|\b[rt]pd\b|free (?:usage|tier|quota|allocat).{0,40}(?:limit error|exhaust|exceed)|free tier only/],
  },
  // Per-minute limits often call themselves quotas and mention billing.
  {
    kind: "rate_limit",
    says: [/per (?:min|sec)|\b(?:[rt]pm|qp[sm])\b|#token limit|rate quota/, /temporarily limiting requests/],
  },
  { kind: "quota", says: [/credentials for model|all (?:credentials|accounts|keys).{0,80}(?:exhausted|cooling)/] },
  {
    kind: "quota",
    account: true,
    empty: true,
    says: [
      /(?:insufficient|not enough|out of|\bno|negative|depleted) (?:\w{1,12} ){0,3}(?:balance|credits?|funds)\b/,
      /\b(?:balance|credits?|funds)\b.{0,24}(?:too low|insufficient|not enough|exhausted|depleted|used up|run out)/,
      /\b(?:balance|wallet) is (?:empty|zero|negative|\$? ?(?:-|0(?:\.0{1,9})?(?!\.?\d)))|included credits/,
      /all available credits|run out of tokens|credits error|(?:positive|any) (?:balance|credits)/,
      /arrear|overdue|past due|unpaid|good standing|(?:no|valid) (?:payment method|credit card)/,
      /billing (?:hard limit|not active|error|(?:is |has been )?(?:disabled|not enabled)|to be enabled)/,
      /(?:exceeded|over|insufficient) (?:\w{1,8} )?budget|budget (?:has been |limit )?(?:exceeded|reached|exhausted)/,
      /(?:spend(?:ing)?|credit|key) (?:limit|cap)|(?:out of|draw from(?: your)?) extra usage/,
      /(?:user|token) quota (?:is )?(?:not enough|exhausted)|insufficient user quota/,
      /^insufficient quota$[\s\S]{0,200}exceeded your current quota/m,
      /(?:subscription|plan|package|trial) (?:has |is )?(?:expired|ended|inactive)|no active subscription/,
      /(?:余额|积分|额度)(?:不足|已?[用耗][尽完])|欠费|请充值|(?:套餐|订阅)已[到过]期/,
    ],
  },
  // Rate limits give the same advice.
  {
    kind: "quota",
    account: true,
    empty: true,
    when: (report) => !/rate.?limit|too many requests/.test(report.prose),
    says: [/(?:buy|add|purchase) more credits|add a (?:payment method|credit card)|recharge/],
  },
  {
    kind: "quota",
    account: true,
    says: [
      /usage limits? (?:has been |was )?(?:reached|exceeded)|(?:reached|hit|exceeded) your.{0,40}usage (?:limit|quota)/,
      /(?:weekly|monthly|\d[ -]hour)(?:\/\w{1,8})? (?:usage |session |rate )?limit|hit your (?:session )?limit|subscription limit|使用上限/,
    ],
  },
  {
    kind: "quota",
    says: [
      /quota.{0,40}(?:exceed|exhaust|reached|used up|reset)/,
      /(?:exceed|exhaust|reached|insufficient|out of|\bno\b).{0,40}(?:quota|allowance)/,
      /daily.{0,30}(?:limit|allocation)|(?:usage|inference) limit|limit exhausted|payment required|配额|额度|限额/,
      /(?:hit|reached) your (?!rate|request)[\w. ]{1,24} limit.{0,12}resets/,
      /used up your|monthly request|usage not included|free (?:period|promotion|trial).{0,20}(?:ended|over|expired)/,
    ],
  },
  {
    kind: "model_unavailable",
    says: [
      /\bmodels?\b.{0,120}(?:not (?:be )?found|not exist|no longer(?! accept| support\b)|deprecated|retired)/,
      /\bmodel\b.{0,60} (?:is|was|been) (?:\w{1,12} )?(?:disabled|deactivated|blocked|restricted|sunset|removed)/,
      /end of life|decommissioned|(?:private|limited) preview|waitlist|provider not provided|not supported model/,
      /\bmodel:?(?: \S{1,80}){0,2} (?:is |was )?(?:not (?:supported|available|enabled|allowed|accessible)|unsupported)/,
      /(?:unknown|unsupported|invalid|no such|unavailable|not a \w{1,5}|not find(?: the)?) model\b(?! output| resp)/,
      /model(?: identifier| id| name)?(?: \S{1,80})? is (?:invalid|unavailable)|supported (?:api )?model name/,
      /(?:(?:no|have) access|permission|entitle|not allowed|not authorized).{0,40}\bmodel\b|model access/,
      /model.{0,40}requires? (?:\w{1,12} ){0,2}(?:subscription|plan|upgrade)|(?:plan|tier) does not (?:yet )?include/,
      /unable to access.{0,20}model|use case details|operation is unsupported/,
      /(?:deployment|provider|endpoint).{0,40}not (?:found|exist)|on demand throughput|no router for|no models? loaded/,
      /(?:only|not) supported in (?:the )?v1|(?:api|operation) (?:is |does )?not (?:support|work).{0,30}model/,
      /模型.{0,40}(?:不存在|不支持.{0,16}协议|已下线|未开通|未配置)|(?:无权|不支持).{0,8}模型|无可用渠道|no available channel/,
    ],
  },
  {
    kind: "auth",
    account: true,
    says: [
      /(?:invalid|incorrect|missing|expired|revoked|wrong|\bno) (?:\w{1,12} )?(?:api ?key|(?:access|bearer) token|credentials)/,
      /api ?key.{0,50}(?:invalid|not valid|expired|revoked|missing|leaked|not found|disabled)/,
      /(?:access|auth|security|refresh|authentication) token.{0,50}(?:invalid|expired|revoked|missing|already been)/,
      /(?:invalid|bad|expired|no auth) (?:authentication|credentials|grant)|token (?:has |is )?expired|expired token/,
      ...BANS,
      /(?:sign|log)(?:g?ing)? ?in (?:again|fail)|token refresh failed|(?:refresh|renew).{0,20}(?:token|login|session)|^authentication failed\.?$|is only authorized|authorization header/m,
      /(?:location|country|territory).{0,30}not supported|unsupported countr/,
      /无效的?(?:令牌|密钥)|(?:令牌|密钥).{0,6}(?:无效|过期|不正确)|身份验证失败/,
    ],
  },
  {
    kind: "overloaded",
    detail: "loading",
    when: (report) => !/(?:error|failed|while) loading/.test(report.prose),
    says: [
      /loading (?:the )?model|model(?: \S{1,80})? (?:is )?(?:currently |still )?(?:loading|being loaded|not ready|starting|warming)/,
    ],
  },
  {
    kind: "overloaded",
    says: [
      /overload|(?:at|over|no|out of|insufficient) capacity|capacity (?:exceeded|constraint)/,
      /(?:high|heavy) (?:load|traffic)|under maintenance|degraded (?:function|service)|is degraded/,
      /(?:service|server|upstream|provider|endpoint|temporarily|currently) (?:is )?unavailable|\bbusy\b/,
      /loading model|model (?:is )?(?:currently |still )?unloaded|queue (?:is full|exceeded)/,
      /(?:failed|unable) to load (?:the )?model|out of memory|more system memory|invalid input batch/,
      /(?:cuda|rocm|metal|compute|gpu) error|device lost|model reloaded|model is being/,
      /(?:runner|engine|model|process|worker).{0,30}(?:crashed|terminated|unexpectedly stopped|is dead)|\bexited\b/,
      /\bno (?:healthy|available) \w|\bno (?:deployments|instances|providers?|slots?|auth) (?:are |is )?available/,
      /负载|繁忙|过载|访问量过大/,
    ],
  },
  {
    kind: "rate_limit",
    says: [
      /rate ?limit|too many (?:\w{1,12} )?(?:requests|tokens|connections)|throttl|resource (?:has been )?exhausted/,
      /slow down|too (?:quickly|frequent)|high frequency|request limit|频率|频繁|限流|速率/,
    ],
  },
  // A connection that was never made is not a silence, even if it timed out.
  { kind: "unreachable", says: [/connect(?:ion)? (?:timeout|timed out)|\be(?:socket)?timedout\b/] },
  {
    kind: "stall",
    when: isNot(504, 524),
    says: [/timed out|\bstalled|\btime ?out\b(?! must| should)|deadline exceeded|超时/],
  },
  {
    kind: "unreachable",
    says: [
      /\be(?:conn(?:refused|reset|aborted)|notfound|(?:host|net)(?:unreach|down|reset)|pipe)\b|eai again/,
      /connection (?:was |has been )?(?:refused|reset|closed|lost|error|failed|aborted|terminated)|connect error/,
      /(?:unable to|cannot|could not|failed to) connect|getaddrinfo|typo in the url|no such host|unreachable/,
      /fetch failed|failed to fetch|network (?:error|failure)|transport (?:failed|error)|error sending request/,
      /socket (?:hang up|closed|disconnected|error)|(?:open|err) socket|(?:side|peer) closed|^terminated$|broken pipe/m,
      /stream (?:was )?(?:ended|closed|disconnected|interrupted|failed|terminated|read error)|premature|unexpected eof/,
      /incomplete (?:chunked|stream)|empty (?:response|reply|stream)|no (?:choices|response)\b|not get a response/,
      /(?:decoding|reading|process successful) (?:the )?response|without sending|websocket connection|(?:网络|连接)(?:错误|异常)/,
      /certificate|\b(?:tls|ssl)\b.{0,30}(?:error|fail|handshake|version)/,
    ],
  },
  {
    kind: "overloaded",
    when: isNot(401, 402, 403, 404, 429),
    says: [
      /(?:try(?:ing)? again|retry),?(?: \w{1,10}){0,2} (?:later|soon|shortly|(?:in|after) (?:\d|a ))|稍后.{0,2}试/,
    ],
  },
  // The user's interrupt.
  {
    kind: "bad_request",
    interrupt: true,
    when: (report) => !report.answered && !report.status,
    says: [/\babort(?:ed| error)|cancell?ed/],
  },

  // New wordings appear every week. What is left is judged by what it is about.
  {
    kind: "context_overflow",
    when: (report) => isVague(report) && !OTHER_SIZE.test(report.prose),
    says: [
      /(?:tokens?|context|prompt|content length)\b.{0,80}(?:exceed|too long|more than|less than|not fit|over the)/,
      /(?:exceed|over the|more than).{0,50}(?:\btokens\b|token limit|request body)/,
      /\d tokens.{0,60}context (?:size|length|window)|context (?:size|length|window) (?:is|of) (?:only )?\d/,
    ],
  },
  {
    kind: "bad_request",
    when: isAboutRequest,
    says: [
      /(?:invalid|malformed|illegal)(?!.{0,24}(?:response|upstream))/,
      /unsupported|not (?:support|allow)|\bmust\b|required|\bexpected\b|should be|too (?:large|many|long)/,
      /cannot (?:have|be|contain)|unrecognized|unexpected \w{0,8} ?role|duplicate|at most|不支持|不能|必须|无效|非法/,
    ],
  },
  // What a model lacks is an option of the request, unless it is a whole API.
  {
    kind: "bad_request",
    when: (report) => isVague(report) && !/\b(?:api|endpoint|protocol|account|plan|region)\b/.test(report.prose),
    says: [/not (?:supported|enabled) (?:with|on|for|by) (?:this |the )?model|model.{0,40} (?:not|only) supports? \w/],
  },
  {
    kind: "quota",
    when: isAboutOther,
    says: [
      /\b(?:billing|payment|credits?|balance|subscri\w{2,5}|membership|your plan|top up|purchase)\b|套餐|订阅|付费/,
    ],
  },
  {
    kind: "model_unavailable",
    when: (report) => isAboutOther(report) && report.status !== 500,
    says: [
      /\bmodels?\b.{0,120}(?:\bnot?\b|cannot|\bonly\b|require|unknown|invalid)/,
      /(?:\bnot?\b|cannot|unable to|different|other|available|valid|disallowed) .{0,40}\bmodels?\b/,
      /\b(?:disabled|unavailable|inactive|offline|paused|removed|retired|sunset\w{0,4}|discontinued|deprecated)\b/,
      /no longer|(?:has|have) ended|shut down|not (?:\w{1,9} )?(?:available|activated?|running|deployed|served|open)\b/,
      /(?:endpoint|route|channel|api version|gpt|claude|gemini|glm|kimi|qwen|grok).{0,40}(?:not (?:supp|found)|unsupp)/,
      /(?:模型|渠道|分组|服务).{0,40}(?:不|未|无|禁|停|关闭)|下[线架]|不可用|未开[通放]|请启用/,
    ],
  },
  {
    kind: "auth",
    when: isAboutOther,
    says: [
      /\b(?:account|organi[sz]ation|credentials?|api key|licen[sc]e|terms|verif(?:y|ication)|region|precondition)\b/,
      /unauthori[sz]ed|authenticat|forbidden|(?:access|permission) denied|(?:operation|client) not allowed/,
      /\b(?:tenant|oauth|sso|login|access tokens?|expired|entitle\w{1,5}|eligible|administrator|(?:allow|white) ?list)/,
      /账[户号]|实名|令牌|密钥|[鉴无]权|权限|认证/,
    ],
  },
  {
    kind: "overloaded",
    when: (report) => isAboutOther(report) && report.status === 400 && !BLAMES_REQUEST.test(report.prose),
    says: [/internal (?:server |service )?error(?!\.algo)|something went wrong|(?:内部|系统|服务器?)(?:错误|异常)/],
  },
  {
    kind: "unreachable",
    when: (report) => !report.status,
    says: [
      /\b(?:connection|socket|network|dns|proxy|http response|zlib)\b/,
      // A provider may be a program that the host runs.
      /(?:before finishing|not finish) its reply|did not start within|session has stopped|is not installed|not reach/,
    ],
  },
]

/** Labels that servers also put on other errors, so they yield to a status that says more. */
export const BLAMES_REQUEST =
  /invalid (?:request|argument|input|param)|bad request|validation (?:error|exception)|参数.{0,6}(?:错误|有误|非法|无效)/

/** No more than "something went wrong", which is what a 500 says. */
export const BLAMES_SERVER =
  /(?:internal|server|upstream|provider|reason:) (?:returned )?error|^api error$|bad gateway|error.{0,16} processing/m

/** Marks of a connection that was never made, as opposed to one that broke. */
export const NO_CONNECTION = [
  /\be(?:connrefused|notfound|(?:host|net)(?:unreach|down))\b|eai again|connection (?:was )?refused|connect etimedout/,
  /(?:unable to|cannot|could not|failed to) (?:connect|open socket|resolve)|connect(?:ion)? time(?:out|d out)/,
  /getaddrinfo|typo in the url|no such host|(?:network|host) (?:is )?(?:unreachable|down)|\bdns\b/,
]

/** Marks of a server that has too much work, as opposed to one that broke. */
export const UNDER_LOAD =
  /overload|capacity|(?:high|heavy|peak) (?:load|traffic|demand)|\bbusy\b|queue|request limit|负载|繁忙|过载|访问量/

/** Marks of an error that a gateway passes on from one provider of many. */
export const RELAYED = /error from provider|provider returned|upstream|litellm\.|上游/

/** Marks of a limit or a refusal that leaves the account's other models working. */
export const ONE_MODEL = [
  /(?:for|on|per|to|access) (?:this |the |that )?model|(?:free|paid|premium|other|switch) model|^model |模型/m,
  /(?:this|selected|requested) model (?:requires|needs|is)|paid balance/,
  /opus|sonnet|for (?:gpt|gemini|glm|qwen|grok|claude \w{1,8}-\d)|for this request/,
]

/** Marks of a refusal that is about what a key may do, not about whether it is good. */
export const ONE_RIGHT = /\b(?:models?(?! studio)|plans?|tier|scopes?|permissions?|feature|beta|context)\b|access to\b/

/** What a status means when the words say nothing. Any other 5xx is `overloaded`. */
export const BY_STATUS: Readonly<Record<number, Verdict>> = {
  401: { kind: "auth", account: true },
  402: { kind: "quota", empty: true },
  403: { kind: "auth" },
  404: { kind: "model_unavailable" },
  405: { kind: "model_unavailable" },
  407: { kind: "unreachable" },
  408: { kind: "stall" },
  410: { kind: "model_unavailable" },
  413: { kind: "context_overflow" },
  424: { kind: "overloaded" },
  426: { kind: "auth" },
  429: { kind: "rate_limit" },
  498: { kind: "overloaded" },
  499: { kind: "overloaded" },
}
