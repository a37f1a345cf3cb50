//! The words by which a writer says whose words follow, or that they are nobody's.
//!
//! A citation, a declared title and a dash before a name attribute in any language. The words here add the
//! commonest ways of English and Chinese, and the verbs of saying of several other languages.

use std::sync::LazyLock;

use super::cue::Cue;

/// In a pattern, `~` is the edge of an ASCII word.
macro_rules! cues {
    ($($(#[$doc:meta])* $name:ident = $($part:expr),+;)*) => {
        #[test]
        fn every_cue_compiles() {
            $(assert!(!$name.regex().as_str().is_empty());)*
        }
        $($(#[$doc])*
        pub static $name: LazyLock<Cue> = LazyLock::new(|| Cue::new([$($part),+].concat().replace('~', r"(?-u:\b)")));
        )*
    };
}

const VERBS: &str = "(?i-u:say|says|said|saying|wrote|writes?|written|states?|stated|reads?|puts? it|declare[sd]?\
    |taught|teach(?:es)?|note[sd]|observe[sd]|remark(?:s|ed)|tells?|told|remind(?:s|ed)|warn(?:s|ed)|insist(?:s|ed)\
    |repl(?:ies|ied)|answer(?:s|ed)|asks|asked|record(?:s|ed)|explain(?:s|ed)|argue[sd]|conclude[sd]|counsel(?:s|l?ed)\
    |advise[sd]|held|holds that|defines|guarantees|requires|goes on|went on|adds|added|begins|opens|continues|specifies|provides|has it|quot(?:e[sd]?|ing|ation)|words|according to\
    |schreibt|schrieb|sagte?|laut|dit|disait|selon|dijo|dice|escribe|disse|diz|escreveu|escreve|scrisse|scrive|secondo\
    |schreef|schrijft|zegt|zei|inquit|ait)";

const FOREIGN_VERBS: &str = "[Ss]egún|lautet|dispose|établit|establece|estabelece|stabilisce|heißt es|écri[tv]|déclar|escribió|писал|пишет|сказа[лн]|говори[лт]|словам|napisał|pisze\
    |قال|يقول|كتب|אמר|כתב|कहा|लिखा|曰く|いわく";

const SOURCE_LABEL: &str =
    "(?:出[处處自]|[来來]源|引用|引自|[参參][见見]|(?i-u:sources?|citation|reference|quelle|fuente|fonte))";

/// What names sources at a line's end. `more` gives further ways, each after a `|`.
fn trailing_sources(more: &str) -> String {
    const MARKED: &str =
        r"【[^】]*】|\[[^\]]*\](?:\(\S*\))?|\([^)]*\)|（[^）]*）|[①-⒛]|→.*|https?://\S+|[—―][—―]? ?《.*";
    format!(r"(?:[\s*_+、，,;；。.]*(?:{MARKED}|{SOURCE_LABEL}[：:].*){more})+[\s*_。.]*$")
}

const DASH_AND_NAME: &str = r"[.!?”\x22] *(?:[—―–]|--) ?[*_]*[A-Z]";

cues! {
    /// A verb of saying, near the end of what leads in.
    SAYS = "~", VERBS, "~[^.;!?]{0,70}$|(?:", FOREIGN_VERBS, ")[^.;!?]{0,70}$";
    /// The same right after the quotation, where the speaker is named too.
    SAID = r"^[\s,*_]*(?:(?:as )?(?:[A-ZÀ-ÞА-Я][^\s,.]* |he |she |the [A-Za-z]+ |once ){1,4}", VERBS, "~|", VERBS,
        " (?:the )?[A-ZÀ-Þ]|(?:", FOREIGN_VERBS, r")|と[^。\n]{0,20}(?:言|述べ|書|説|あ[るり]|記)|이?라고|(?:一[句语語偈]|此[句语語偈]|[这這]句|等句|之[句语語]))";
    /// Someone whose words can be looked up: a name, the persona, or a kind of text.
    SPEAKER = r"[\s*_][A-ZÀ-ÞА-Я]|[^\x00-\x7F]|~(?i-u:i|my|he|she|his|her|text|book|chapter|section|passage|verse|line|letter",
        "|essay|paper|author|source|scripture|sutra|sutta|policy|manual|handbook|document|spec|specification|standard|law|file)s?~";
    /// A kind of text, or a part of one, that has a wording of its own.
    KIND_OF_SOURCE = r"~(?i-u:polic(?:y|ies)|(?:our|the) terms|licen[sc]e|statute|clause|court|contract|agreement|manual|handbook|documentation|docs|faq",
        r"|help cent(?:er|re)|spec|specification|scripture|sutra|sutta|passage|verse|quot(?:e|es|ation|ations)|famous (?:lines?|sayings?|words))~",
        r"|(?:~(?i-u:section|chapter|article|artikel|articolo|artigo|paragraph|rule)|[Aa]rtículo|§) ?[0-9]|第[0-9一二三四五六七八九十百]+[条條款]|[规規]定[：:，]?$";
    /// A name or a third person.
    SOMEONE = r"[a-z,] [A-Z][a-z]{2}|^[^A-Za-z]*(?:He|She|His|Her|[A-Z][a-z]+['’]s)~";
    /// A clause that says where the words stand.
    LOCATES = r"^[^A-Za-z《]*(?:(?:In|From|Per|Under|According to|As)~|[根依][据據]|按照?|在《)|》[^，]{0,8}[中里裡]$";
    /// Words that are spoken to someone, as an illustration's are.
    ADDRESSED = "[你您]";
    LIST_ITEM = r"^\s*(?:[-*+•]|[0-9]+[.)、])\s";
    /// Phrases that [`PARAPHRASE`] would take, and that admit nothing.
    NO_ADMISSION = r"(?i-u:(?:not|without|rather than|instead of|no) (?:a |an |any |to )?(?:paraphras|summar)|(?:roughly|more or less) (?:[0-9]|an? |two |three |half ))",
        r"|~(?:[A-Z][a-z]*(?:[a-xz]|[a-km-z]y)|he|she) (?:summed|sums|summari[sz]e[sd])~|~[Tt]o summari[sz]e,[^.:]* (?:says|said|wrote)~",
        "|(?:不是|[并並]?非)(?:大意|意[译譯]|[转轉]述)";
    /// The first word of a sentence, where it is no name.
    COMMON_OPENING = r"^[^A-Za-z]*(?:[a-z]|(?:The|A|An|It|This|That|These|Those|Your?|We|They|Just|Then|So|And|But|Now|Please|Simply)~)";
    /// Classical Chinese, which uses these before a text's very words.
    RECITES = r"(?:[云曰]|[偈颂頌]|[写寫]道|[记記][载載]|原文|[经經]文|原典|引文)[）)]?[是为為]?[：:，,]?$";
    /// A Chinese verb of saying, at the end of what leads in.
    SPEAKS = r"(?:[说說言讲講载載]|[说說答叹嘆]道|[开開]示|指出|教[导導]|告[诫誡]|[^回问問]答)(?:[过過]|得好)?[：:，,]?$";
    /// The same anywhere in it, which counts before a colon.
    HAS_SPOKEN = r"[云曰偈颂頌]|[开開]示|所[说說言]|[说說讲講][过過]|[写寫]道|[记記][载載]|教言|名言|[一那这這][句段首]|原文|原典|引文";
    /// Phrases that only contain such a verb.
    IDIOM = r"(?:(?:^|[，,]|[则則便]|就是|[话話]|[来來地]|可以|不如|或者?|所以|如|解|学|學|[总總简簡]而|[换換]|而|[语語])[说說言]|所[谓謂]|无[谓謂])[：:，,]?$",
        "|~(?i-u:that is to say|in other words|needless to say|the words?),?$";
    /// The writer admits that the words are not the source's own.
    PARAPHRASE = "大意|主旨|要旨|意[译譯]|白[话話]|[转轉]述|概[括述]|意思是|[撮取]要|非原文|非逐字|要約|",
        r"(?i-u:paraphras|~roughly|~loosely|~in effect|~in essence|~essentially|~gist|~in (?:my|your|modern|plain|other) (?:own )?(?:words|terms|language|english)",
        "|something like|along the lines|words to th|more or less|~summari[sz]|~sum(?:s|med)? (?:it )?up|not (?:a |an )?(?:direct|exact|verbatim|literal)",
        "|(?:my|own|free) (?:own )?(?:translation|rendering)|~parafras|~en substance|~sinngem)";
    /// What the asker, or anyone, has said or might say.
    ANYONES = r"(?:[你您汝]|有人|[别別他世]人|仁者|我[们們]|(?:^|[，；：])若|如果|假如|倘|比如|例如|譬如|可以|不妨|[试試][着著]?|心[中里裡]|[对對跟]自己|不[要可能必])[^，。；《》]{0,8}(?:[说說言问問想念云谓謂]|告[诉訴][^，。]{0,3}|提到的?)的?[：:，,]?$",
        r"|(?:[问問]|[默心]念|[标標][记記]|比如|例如)[：:，,]?$",
        r"|(?:~(?i-u:you|your [a-z]+|we|they|some(?:one|body)?|people|anyone|an? [a-z]+|(?:if|when) (?:the |it ?)[a-z]*|might|could|would|should|may|can|must|to|try|then|just|simply|instead of|rather than)",
        r"(?: (?i-u:[a-z]+ly|often|just|have|had|are|were|may|might|also))?|(?:^|[,;:] )[^A-Za-z]*(?i-u:and |so |now |never |do not |don't )?)",
        r" ?~(?i-u:say|said|says|saying|tell|tells|telling|ask|asks|asked|asking|think|thinks|thinking|repeat|reply|answer|respond|write|wrote|type|remind|whisper|mention|mentioned|quoted?)~[^.,;:]{0,30}[,:]?$",
        r"|~(?i-u:for example|for instance|such as|e\.g\.|like|imagine|suppose|your (?:question|words|phrase))[,:]?$";
    /// Phrases that [`ANYONES`] would take, and that do attribute.
    OWN_VOICE = r"~(?i-u:to quote|used to (?:say|tell)|goes on to (?:say|write)|went on to (?:say|write)|(?:can|may|will) quote",
        r"|what [a-z0-9 '-]* ha[sd] to say|ha[sd] (?:this|the following) to say)~|^[^A-Za-z]*(?:(?i-u:says|said|wrote) [A-Z]|Quote:)",
        r"|~(?:[A-Z][a-z]{3,}|[Hh]e|[Ss]he) (?:then|just|simply) (?:said|wrote)~";
    /// Of what [`ANYONES`] takes, the plain advice on what to say.
    ADVICE = r"~(?i-u:you (?:might|could|should|can|may)|yourself)~|^[^A-Za-z]*(?:Tell|Say|Ask|Repeat|Remind|Try)~";
    /// A line that announces quotations, of which there may be several below it.
    QUOTES = r"~(?i-u:quotes|quotations|direct quot(?:e|ation))~";
    /// Such a line says that they are not what they seem.
    DISPUTED = r"~(?i-u:not|never|wrongly|falsely|fake|misattributed|apocryphal|invented|made-up|fictional)~|n['’]t~";
    /// What follows a quotation and says where it stands.
    STANDS_IN = r"^(?:appears|comes|is(?: an? [a-z]+| taken| quoted| found)?) (?:in|from) [^.;,\n]*";
    /// A list item's label in bold.
    LABEL = r"^\*\*[^*\n]*(?:[:：]\*\*|\*\*[:：])[\s*_]*$";
    /// The writer says that the source does not have the words.
    DENIAL = r"(?:不是|[并並]非|[从從]?未曾?|[没沒]有?|不曾|何曾|[并並][不无無])[^，。；：:]{0,4}(?:[说說言云]|[讲講写寫])[过過]?[：:]?$",
        r"|(?:~(?i-u:never|not|nowhere|nor|cannot)|n['’]t)(?: [A-Za-z]+){0,3} (?i-u:say|said|says|write|wrote|written|writes|find|verify|confirm|contain|teach|taught)~[^.,;:]{0,30}[,:]?$";
    /// The same, after them.
    DENIED = r"^[^.。\n]{0,25}(?:(?:[并並]非|不是|非)[^，。]{0,6}(?:原文|所[说說]|出自|[经經]文)|(?:is|are|was|were|do|does|did)(?: not|n['’]t) (?:mine|my|his|her|in |from |appear|a (?:real|genuine))|misattribut|apocryphal|appears nowhere)";
    /// The words are named as a term or a title.
    NAMED = r"(?:所[谓謂]的?|[称稱名]之?[为為作曰]|叫做?|叫作|[题題][为為]|[关關至][于於])$",
        r"|~(?i-u:calls?|called|terms?|termed|known as|phrase|concept of|idea of|titled|entitled|heading|chapter|essay|section|paper|article|book|poem)$|\((?:19|20)[0-9]{2}[a-z]?\)[.,:]?$";
    /// A citation right after the quotation. Its first group is what lies between, and the second is the citation.
    CITATION = r#"^([\s>*_。.,，;；!！?？"”」』]{0,24})("#, SOURCE_LABEL, r"[^\n：:]{0,12}[：:][^\n]+|[—―–-]{0,2} ?(?:【[^】]*】|\[[^\]\n]*\]|\([^)\n]*\)|（[^）\n]*）|[①-⒛]|[¹²³⁴-⁹]|<sup>[0-9]+</sup>)",
        r"|- [A-Z][A-Za-z]*(?: [A-Z][A-Za-z.]*)+(?:,[^\n]*)?(?:\n|$)",
        r"|(?:[—―–]{1,2}|--|\n[\s>]*[-\x7E] ) ?[*_]*(?:[A-ZÀ-ÞА-Я《]|the [A-Z])[^\n]{0,120}|[—―]{1,2}[^\n。，,|]{2,10}(?:\n|$))";
    /// What makes a citation of a parenthesis.
    REFERS = r"[0-9《§]|http|^.[*_]*[A-ZÀ-ÞА-Я]|[经經论論]";
    SOURCE_LINE = r"^[*_\s（(]*(?:", SOURCE_LABEL, r"[^\n：:]{0,12}[：:]|[—―–]|--|[-\x7E] [A-Z][^.!?]{0,60}$|→|https?://|[A-Z][^.!?\n]{0,60} [0-9][0-9.:]*[0-9]?[*_\s]*$)";
    TRAILING_SOURCE = trailing_sources("");
    /// The same with authors, whose count makes it slow to search by. It is only for lines that have [`SIGNED`].
    TRAILING_SOURCE_OR_AUTHOR = trailing_sources(&["|", DASH_AND_NAME, "[^.!?]{0,60}[0-9.]*"].concat());
    SIGNED = DASH_AND_NAME;
    ASIDE = r"^[*_\s]*(?:\[!|[⚠💡ℹ❗📌✅❌#|]|[-*+] |[0-9]+\. |(?:[说說]明|注意?|[备備]注|提示|提醒|警告|[声聲]明|(?i-u:note|tip|warning|caution|important|disclaimer|tl;dr|summary|in short|key point|takeaway|example))[*_\s]*[：:])|→[^\n]*→";
    OWN_LEAD = r"^[^\n：:]{0,40}[：:][*_\s]*";
}

/// Where, in a line of a block quote, its source begins to be named. The line's length if it is not.
pub fn source_at_end(line: &str) -> usize {
    const LONGEST: usize = 1000;
    if SOURCE_LINE.is_match(line) {
        return 0;
    }
    let from = line.floor_char_boundary(line.len().saturating_sub(LONGEST));
    let is_source = |found: &regex::Match<'_>| {
        found.as_str().contains(['【', '[', '—', '→']) || found.start() == 0 || {
            let own = found.as_str().trim_start_matches(|c: char| !"(（".contains(c));
            own.is_empty() || REFERS.is_match(own)
        }
    };
    let sources = if SIGNED.is_match(&line[from..]) { &TRAILING_SOURCE_OR_AUTHOR } else { &TRAILING_SOURCE };
    let Some(found) = sources.find(&line[from..]).filter(is_source) else { return line.len() };
    // The sentence's end and its closing mark belong to the quotation.
    from + found.end() - found.as_str().trim_start_matches(['。', '.', '!', '?', '”', '"', '*', '_']).len()
}

/// A callout, a list or a diagram, which a block quote only sets off.
pub fn is_aside(paragraph: &str) -> bool {
    ASIDE.is_match(paragraph)
}

/// The length of a block quote's own opening words, as in `《…》云：`.
pub fn speaker_at_start(paragraph: &str) -> usize {
    let attributes = |lead: &regex::Match<'_>| {
        let lead = lead.as_str().trim_end_matches(|c: char| c.is_whitespace() || "*_".contains(c));
        let is_marked =
            paragraph[lead.len()..].trim_start_matches(['*', '_', ' ']).starts_with(['"', '“', '「', '«', '„']);
        lead.contains('《')
            || PARAPHRASE.is_match(lead)
            || (lead.starts_with("**") && KIND_OF_SOURCE.is_match(lead))
            || (is_marked && (SPEAKS.is_match(lead) || RECITES.is_match(lead) || SAYS.is_match(lead)))
    };
    OWN_LEAD.find(paragraph).filter(attributes).map_or(0, |lead| lead.end())
}
