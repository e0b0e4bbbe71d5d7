package terms

import "strings"

// stopWords are indexed, but searched for only when a query has nothing else.
var stopWords = wordSet(`
	a an the this that these those some any each both all such other same own
	i me my mine myself we us our ours ourselves you your yours yourself he him his himself
	she her hers herself it its itself they them their theirs themselves
	what which who whom whose when where why how
	am is are was were be been being have has had having do does did doing
	can could shall should will would might must
	isn aren wasn weren hasn haven hadn don doesn didn couldn shouldn wouldn
	and or but nor not no if then than so as because while until also just only very too more most there here
	of in on at by for with about to from into onto through during before after between against
	up down out off over under again once`)

// irregularForms maps the forms that a stemmer cannot reach to their plain word.
var irregularForms = plainWordsByForm(`
	become:became begin:began:begun break:broke:broken bring:brought build:built buy:bought catch:caught
	choose:chose:chosen come:came draw:drew:drawn drink:drank:drunk drive:drove:driven eat:ate:eaten
	fall:fell:fallen feed:fed feel:felt fight:fought find:found fly:flew:flown forget:forgot:forgotten
	freeze:froze:frozen get:got:gotten give:gave:given go:went:gone:goes grow:grew:grown hang:hung hear:heard
	hide:hid:hidden hold:held keep:kept know:knew:known lead:led learn:learnt lose:lost make:made mean:meant
	meet:met pay:paid ride:rode:ridden run:ran say:said see:saw:seen sell:sold send:sent shoot:shot show:shown
	sing:sang:sung sit:sat sleep:slept speak:spoke:spoken spend:spent stand:stood steal:stole:stolen stick:stuck
	swim:swam take:took:taken teach:taught tell:told think:thought throw:threw:thrown understand:understood
	wake:woke:woken wear:wore:worn win:won write:wrote:written
	child:children foot:feet man:men mouse:mice person:people tooth:teeth woman:women index:indices`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// plainWordsByForm reads groups such as "go:went:gone": a plain word, and then its forms.
func plainWordsByForm(groups string) map[string]string {
	plainWords := map[string]string{}
	for group := range strings.FieldsSeq(groups) {
		plain, forms, _ := strings.Cut(group, ":")
		for form := range strings.SplitSeq(forms, ":") {
			plainWords[form] = plain
		}
	}
	return plainWords
}
