"""Whether one sentence lays down a rule or corrects the agent, in English or Chinese."""

import re


def _pattern(source: str) -> re.Pattern[str]:
    """A space in `source` stands for itself; its line breaks and indentation do not count."""
    return re.compile(re.sub(r"\n *", "", source), re.IGNORECASE | re.ASCII)


_FILLERS = r"""(?:(?:please|pls|plz|and|but|also|just|so|oh|ok|okay|hey|btw|now|then|yes|again|kindly|definitely|really
    |absolutely|ever|let's|lets|let us|try to|try and|try|you|i want you to|i need you to|i'd like you to),? ){0,4}"""
_CLAUSE = rf"(?:^|[,;:(—–，；：] ?| - | (?:and|but|so|just|please) ){_FILLERS}"
_START = rf"^{_FILLERS}"
_VERBS = r"""(?:use|run|ask|check|write|add|update|put|keep|tell|show|make|wait|get|call|commit|send|prefix|wrap|bump
    |include|open|create|back|mention|let|stop|go|read|leave|give|confirm|log|return|treat|store|format|name)"""

# A sentence that opens like this is a rule, whatever follows.
PLAIN_ORDER = _pattern(r"""
    (?:please |请)?(?:
        (?:do not|don['’]?t)(?! (?:know|worry|understand|see|think|mind|get it|care|seem|you|we)\b) \S
        |(?:never|always)(?! (?:mind|seen|heard|had|been|got|thought|saw|knew|the|fails|crashes|\w{4,}(?<!e)ed)\b) \S
        |不要(?!紧)|必须
    )
""")
_ORDERS = _pattern(rf"""
    {_CLAUSE}(?:
        (?:do not|don't|dont)(?! (?:know|worry|understand|see|think|mind|get it|have (?!to)|remember|care|seem|work\b))
        |never(?! ?mind| (?:seen|heard|had|been|got|thought|saw|knew)\b| \w+(?<!e)ed\b| \w+[^s ]s\b)
        |always(?! \w+(?<!e)ed\b| \w+[^s ]s\b| the\b)
        |avoid|refrain from|(?:stop|quit) \w+ing|make sure|ensure|be sure|be careful|take care|remember(?! (?:when|how))
        |prefer|favou?r|stick (?:to|with)|stay (?:away|out|off|on|within|in|under)|steer clear|hands off|hold off|skip
        |keep(?! (?:going|it up|up\b|at it|working|getting|seeing|on\b|trying))|preserve|bear in mind
        |leave .{{1,80}}?(?:alone|as is|as it is|as they are|untouched|unchanged|be\b|to me)
        |only (?:ever |{_VERBS}|touch|edit|change|modify|push|deploy|work|import|merge|support|test)
        |(?:ask|check with|tell|warn|confirm with) (?:me )?(?:before|first|if|when)|wait (?:for me|for my|until)
        |(?:answer|reply|respond|talk|speak|write)\b.{{0,40}}? in (?:english|chinese|british|american|plain)
        |use|go with|switch (?:back )?to|treat .{{1,60}}? as|(?:limit|cap|restrict|pin) .{{1,60}}? (?:to|at)
        |not to \w+|not (?!(?:work|load|show|runn|happen)ing)\w+ing the
        |not (?:{_VERBS}|touch|change|bother|do)|under no circumstances|on no account|at no point
        |whatever you do|go easy|do (?:it|this|that) without
    )\b
""")
_DUTIES = _pattern(r"""\b(?:
    must(?! have (?:been|\w+ed|forgotten)| be (?:a bug|something|some |missing|wrong|broken|the (?:cache|reason)))
    |mustn't|shall|(?:should|may|can|are to|is to) (?:never|always|only)|may not (?!be (?:the|a)\b|have|work)
    |(?<!\bi )(?<!\bit )(?<!that )(?<!this )(?<!which )(?<!maybe we )
        (?:should(?:n't)?|ought to|ha(?:s|ve) to)(?! (?:work|be (?:fine|ok|enough|easy|able|good)|have \w+ed|do it))
    |(?:it|this|that) (?:should(?:n't| not| be (?!fine|ok|enough|easy|quick|good))|has to)
    |needs? (?:it |this )?to (?:stay|remain|keep|be (?!fixed|done)|work|support|pass|run)
    |(?:every|all|each|any)(?:thing)? .{0,50}?\b(?:needs?|requires?)\b|my (?:approval|sign-?off|permission|go-ahead)
    |(?:not|never|\w+n't) (?:allowed|permitted|acceptable|an option|to be \w+|ok(?:ay)?\b)|no need (?:to|for)
    |(?:is|are) (?:strictly |now )?(?:forbidden|prohibited|banned|mandatory|frozen|read-only|non-negotiable|a must)
    |off[ -]limits|out of (?:scope|bounds)|a no-go|source of truth|at all times|at all costs|no exceptions
    |from (?:now|here) on|going forward|in (?:the )?future,|henceforth|next time|for the rest of|until i say
    |no matter what|without (?:asking|my|checking with|telling me|breaking|changing|touching|modifying|adding)
    |you (?:can't|cannot|can not|are not to|may|can now|are allowed|(?:can|could) .{1,60}? (?:now|after all))
    |(?:no more|no fewer|no less) than|(?:can't|cannot) (?:exceed|change\b)|only(?:[.!]|$)
    |stays? (?:as|the same|unchanged|in|on|at)|our (?:convention|policy|rule|standard)
)""")
_WISHES = _pattern(r"""\b(?:
    i(?: really)? (?:don't|do not|never) (?:want|like)|i(?:'d| would)? (?:prefer|rather|hate|insist|expect\b)
    |i (?:only|always) want|i(?: want|'d like| need) (?:all|every|no)
    |we (?:(?:never|always|only)(?! (?:got|saw|had|\w+ed)\b)|don't (?!know|have|see)|do not|use|prefer|decided|agreed
        |follow|target|support|can't (?:use|break|change))
    |we(?:'re| are|'ll| will|'ve| have)? (?:going with|go with|sticking|staying|not (?:using|going)|decided|settled on)
)""")
_CORRECTIONS = _pattern(r"""\b(?:
    i (?:said|meant|told you|tell you not|asked (?:you|for))|(?:says|said) (?:never|not) to
    |i(?:'ve| have)? changed my mind|my (?:mistake|bad)|i was wrong
    |on second thoughts?|change of plans?|(?:is|are|'s) (?:fine|ok|okay|allowed) to|no longer (?:applies|need)|after all
    |(?:forget|ignore|disregard) (?:what i|my (?:earlier|last|previous)|that|the (?:earlier|previous))|scratch that
    |(?:that|this)(?:'s| is) (?:(?:the )?wrong|incorrect|not (?:right|what))
)""")
_OPENINGS = _pattern(rf"""
    (?:{_START}|, so )no (?!problem|worries|idea|luck|thanks|rush|change\b|errors?\b|output|such|one\b|wonder|diff|dice)
        (?![^,]{{0,60}}\b(?:was|were|found|happened|appeared|yet)\b)\w
    |{_START}(?:
        (?:no|nope|wrong|wait|actually|instead|sorry)[,:!—]+ ?
            (?!thank|that's (?:all|fine|it)|it's fine|i (?:see|haven't|didn't)|never ?mind)\w
        |not \w[^,]{{0,40}}, \w|nothing (?:goes|gets|may|leaves)|one \w+ per\b
        |(?:(?:one|another|a|new|ground|house|hard|golden|more) ){{0,3}}
            (?:rule|constraint|requirement|convention|policy|important|correction|reminder|decision|nb)s? ?[:!—-] ?\S
        |whenever|(?:every|each|any) time you
        |(?:before|after|when|if you|for (?:every|each|all|any))\b[^,]{{1,100}}, {_FILLERS}{_VERBS}\b
        |{_VERBS}\b.{{1,100}}?\b
            (?:(?:before|after|with|for|on) (?:every|each|any|you|committing|pushing)|every time|whenever|everywhere)\b
        |(?:all|every|each|new) (?!(?:the )?tests? (?:pass|fail|are (?:pass|fail|green))|good|done|right|time)
            .{{1,50}}?\b(?:go|goes|gets?|lives?|uses?|starts?|(?:are|is) (?:in|stored))\b
    )
""")
_CHINESE = _pattern(r"""
    (?<!要)不要(?!紧)|(?<![特区分级类识告性个差辨鉴派离判甄错])别(?![的人名处扭墅]|急|担心|客气)|勿|甭
    |不准(?![确备时了。，]|$)|不许|(?<![怪舍恨记巴认顾由])不得(?![不了已而])|不允许|(?<!可)不可(?![能用见达靠思读避])
    |(?<!被)禁止|严禁|禁用|杜绝|必须|务必|(?<!不)一定[要得]|千万[不别要记]|一律|一概|切记|谨记|牢记|记住
    |(?<![我不还])记得|(?:绝|决|绝对|万万|一定|永远)不(?![会是对知])|(?:始终|永远|总是|一直)(?:要|用|使用|保持|先)
    |只(?:准|许|允许|用|改|动|使用|支持|做)|只能(?!看到|说)|仅限|为准|控制在|不超过
    |统一(?:用|使用|采用|走|放|写|按|以|为|成|加|返回)
    |每次.{1,10}都(?![会是报失不没])|(?:都|全部|均|每次)(?:要|得|需|应|用|使用|采用|走|放|写成|加|先|按|以)
    |(?<!能)不能(?:再|随便|随意|擅自|直接|改|动|删|碰|提交|超过|少于|低于|高于|大于|引入|出现|有|写|修改|依赖|包含
        |破坏|影响|变|丢|泄|加|推|把|让|在|用\s?[A-Za-z])
    |不应|应当|应该(?!是|可以|没|就|能|不会|会|已经|差不多|够|好了)|(?<!用)不用(?!谢|担心|客气|急|了)
    |无需|无须|不必|不需要|避免|确保|保持|尽量|优先(?!级)|采用|(?:^|[，,：:]|请)注意(?!到)
    |(?:^|[，,])(?:那|请)?(?:以后|今后|往后|下次)(?!再)|从现在(?:起|开始)|从今
    |改用|换用|改回|而不是|而非|不是.{1,30}[，,] ?(?:而|应该)?是|(?:[，,] ?|是.{1,30})不是(?!吗|很|太|特别)
    |^(?:不对|错了|不是|不行|不)[，,！!]|(?:我说|我要)的是|我的意思是|说过|(?:说|搞|弄|理解|记)错了|你又忘
    |更正|纠正|改主意|作废|收回|我(?:不想|不希望|不喜欢|更喜欢|倾向|习惯|要求)
    |(?:^|[，,]|我们|咱们)(?:请|就|还是|决定|只|改为|这个项目)?(?:用|使用)(?![户例法途于时的来不了过完量])
    |(?:就|还是|决定|请)(?:用|按)|(?:之前|前)[，,]? ?(?:要|请|得|都|需要)?先|(?:提交|推送|合并|发布|上线)之?前(?!端)
    |(?:先|要)(?:问|征求|经过|告诉)我|要我(?:确认|同意|批准)|(?:现在|以后)可以(?:改|用|动|删|提交|推)
    |^(?:规则|规矩|规定|约定|约束|要求|原则|重要|红线|规范)[：:].
    |(?:要|^得)(?:用|使用|写|加|带|放|保留|支持|(?:向[前后下])?兼容)|[用说写](?:中|英)文
""")
# These also describe a fault, as in "it returns null instead of 0".
_AMBIGUOUS = _pattern(r"""
    \b(?:instead|rather than|(?:is|are) (?:always|never) \w+ed|at most|max(?:imum)? [\w ]{1,30}? is)\b
    |(?:,|—| -| and) ?(?:not|never) (?!sure|yet|really|bad|too|that|just|only)\S|最多
""")
_REPORT = _pattern(r"""
    ^(?:it|this|that|i|now it|the \w+(?: \w+)?) (?:still |now |just |always |never )?
        (?:returns?|returned|shows?|showed|prints?|printed|gives?|gave|got|get|see|saw|throws|was|seems|looks)\b
    |\b(?:fail(?:s|ed|ing)|crash(?:es|ed|ing)|hangs|broken|broke|flaky|yesterday|this time|(?:is|are) still
        |(?:doesn't|didn't|isn't|won't) (?:work|load|start|compile|build|do anything))\b
    |报错|失败|崩|挂了|打不开|没反应|昨天|不对劲|有问题
""")
_QUESTION = _pattern(r"""
    [?？][)）"”]?$|[吗么呢][。！]?$|是不是|要不要|是否|为什么|为啥|怎么(?!样都|改都)
    |^(?:why|how (?:do|does|can|come|should)|what (?:is|are|do|does|should|if)|(?:should|shall|must|do|can) (?:i|we)
    |does|did|is (?:it|there|this|that)|i wonder|not sure|i'm not sure|i don't know)\b
""")
_POLITE_ORDER = _pattern(r"""
    \b(?:can|could|would|will) (?:you|we) (?:please |mind )?
        (?:not|never|always|stop|avoid|only|keep|make sure|stick|use)\b
    |(?:能不能|可不可以|能否|可以)(?:别|不要)|^(?:请|千万)?别(?![的人])|^didn't i (?:tell|ask|say)|^我不是说
    |(?:, ?(?:ok|okay|right|alright|got it|understood|yeah|please)|[，,](?:好|行|可以|明白|知道|懂)了?[吗么])[?？。]?$
""")
# A one-off task, or an acknowledgement.
_PASSING = _pattern(rf"""
    {_START}(?:next,? )?(?:add|fix|run|rerun|show|explain|look|check|rename|remove|delete|move|update|implement|create
        |refactor|write|read|review|open|find|build|bump|extract|clean|split|continue|go|do|try|commit (?:it|this|that)
        |handle|tidy|document|replace|revert|debug|finish|print|list|walk|summari[sz]e|investigate|see\b
        |thanks?|great|good|nice|perfect|looks|that(?:'s| works| worked| did)|here(?:'s| is| are)|never mind)\b
    |^(?:now|next|then)\b|^.{{0,5}}一下
    |^(?:好的?|嗯|行|谢谢|不错|很好|可以|没事|继续)(?:[，。！]|$)
    |^(?:请|再|先|那|现在|然后)?(?:帮我|帮忙|给|把|看|跑|加|修|改(?![动完])|删|做|写|查
        |实现|添加|新增|重构|解释|继续|接下来|接着)
""")
_CLAUSE_BREAK = re.compile(r"[,，;；] ?+(?!not |never )")
_QUOTED = re.compile(r"`[^`]{1,300}`|\"[^\"]{1,300}\"|“[^“”]{1,300}”|「[^「」]{1,300}」|(?<!\w)'[^']{1,300}'(?!\w)")
# What a program or a page said, up to where the user's own order resumes.
_REPORTED = _pattern(r"""
    (?:(?<!\bi )\b(?:says?|said|saying|prints|complains|fails with|failed with)\b(?! (?:never|not) to)
        |\b(?:error|warning|exception|message|output) ?:
        |(?:报错|提示|显示|输出|日志|文档)(?:说|写着|[：:])(?!不要)|报错是)
    (?:(?!, (?:but|so|please|never|always|don't|do not) |[;；]|，(?:但|所以|请|你|不要|别|必须)).)*
""")


def own_words(sentence: str) -> str:
    """A sentence with its code and quotations blanked."""
    return _QUOTED.sub("X", sentence.replace("’", "'")).replace("*", "")


def is_rule(sentence: str) -> bool:
    words = _REPORTED.sub("", own_words(sentence)).strip()
    if PLAIN_ORDER.match(words):
        return True
    if _QUESTION.search(words):
        if not _POLITE_ORDER.search(words):
            return False
        words = re.sub(r"(?i)\b(?:can|could|would|will) (?:you|we) (?:mind )?", "please ", words)
    if not words.isascii() and _CHINESE.search(words):
        return True
    if any(cues.search(words) for cues in (_ORDERS, _DUTIES, _WISHES, _CORRECTIONS, _OPENINGS)):
        return True
    return any(_AMBIGUOUS.search(clause) and not _REPORT.search(clause) for clause in _CLAUSE_BREAK.split(words))


def is_remark(sentence: str) -> bool:
    """Not a question, a task or the report of a fault, and so perhaps a rule in words that no cue knows."""
    words = own_words(sentence)
    return not any(cues.search(words) for cues in (_QUESTION, _PASSING, _REPORT, _REPORTED))
