package terraform

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/protobuf/encoding/protowire"

	"kguard/internal/store/safefile"
)

// A saved plan is a zip of two states and a protobuf message. That format is not documented, but it has
// what the JSON lacks, and `show -json` takes seconds with a large provider. These are the message's fields.
const (
	planVersion, planVariables, planChanges, planBackend, planMode, planErrored = 1, 2, 3, 13, 17, 20

	entryKey, entryValue                         = 1, 2
	valuePacked                                  = 1
	backendType, backendConfig, backendWorkspace = 1, 2, 3

	changeDeposed, changeProvider, changeBody, changeReason, changeAddress, changePrevious = 7, 8, 9, 12, 13, 14
	bodyAction, bodyValues                                                                 = 1, 2

	knownPlanVersion, destroyMode = 3, 1
)

var planActions = map[uint64]tfjson.Actions{
	0: {tfjson.ActionNoop}, 1: {tfjson.ActionCreate}, 2: {tfjson.ActionRead}, 3: {tfjson.ActionUpdate}, 5: {tfjson.ActionDelete},
	6: {tfjson.ActionDelete, tfjson.ActionCreate}, 7: {tfjson.ActionCreate, tfjson.ActionDelete}, 8: {tfjson.ActionForget},
	9: {tfjson.ActionCreate, tfjson.ActionForget},
}

// unknownFormat is a saved plan that only the program which made it can read.
type unknownFormat struct{ tofu bool }

func (unknownFormat) Error() string {
	return "is a saved plan in a format that this kguard does not know"
}

func unpackPlan(data []byte) (*Plan, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errNoPlan
	}
	// A part that gives more than its stated size fails to read.
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.UncompressedSize64 > uint64(maxPlan) }) {
		return nil, safefile.Past("%s for a part of it when unpacked", maxPlan)
	}
	encoded, err := fs.ReadFile(archive, "tfplan")
	if err != nil {
		return nil, errNoPlan
	}
	lock, _ := fs.ReadFile(archive, lockFile) // an old one has none
	unknown := unknownFormat{tofu: isTofuLock(lock)}
	prior, priorErr := unpackState(archive, "tfstate")
	stored, storedErr := unpackState(archive, "tfstate-prev")
	m := parseMessage(encoded)
	if m.number(planVersion) != knownPlanVersion || priorErr != nil || storedErr != nil {
		return nil, unknown
	}
	plan := &Plan{Variables: map[string]cty.Value{}, Failed: m.number(planErrored) != 0, prior: prior, stored: &stored}
	plan.Destroys = m.number(planMode) == destroyMode
	for _, entry := range m.messages(planVariables) {
		plan.Variables[entry.text(entryKey)] = entry.message(entryValue).value()
	}
	for _, encoded := range m.messages(planChanges) {
		if encoded.text(changeDeposed) != "" || isEphemeral(encoded.text(changeAddress)) {
			continue
		}
		change, ok := unpackChange(encoded)
		if !ok {
			return nil, unknown
		}
		plan.Changes = append(plan.Changes, change)
	}
	plan.noteVanished()
	plan.noteBackend(m.message(planBackend))
	return plan, nil
}

func unpackState(archive *zip.Reader, name string) (snapshot, error) {
	f, err := archive.Open(name)
	if err != nil {
		return snapshot{}, err
	}
	defer f.Close()
	return parseSnapshot(f)
}

func unpackChange(m message) (c Change, ok bool) {
	body := m.message(changeBody)
	c = Change{
		Address: m.text(changeAddress), Previous: m.text(changePrevious), Type: typeOf(m.text(changeAddress)),
		Actions: planActions[body.number(bodyAction)], HasReason: m.number(changeReason) != 0, provider: m.text(changeProvider),
	}
	values := body.messages(bodyValues)
	if c.Actions == nil || c.Address == "" || len(values) == 0 {
		return c, false
	}
	// Of before and after, it has those that exist.
	before, after := cty.NullVal(cty.DynamicPseudoType), cty.NullVal(cty.DynamicPseudoType)
	switch {
	case c.Actions.NoOp():
		return c, true
	case len(values) > 1:
		before, after = values[0].value(), values[1].value()
	case c.Actions.Create() || c.Actions.Read():
		after = values[0].value()
	}
	return c.withValues(before, after), true
}

func (p *Plan) noteVanished() {
	found := map[string]bool{}
	for _, address := range p.Prior() {
		found[address] = true
	}
	for _, i := range p.stored.instances {
		if !i.data && !found[i.address()] {
			p.Vanished = append(p.Vanished, i.address())
		}
	}
}

func (p *Plan) noteBackend(m message) {
	p.backend.Type, p.workspace = m.text(backendType), m.text(backendWorkspace)
	if text, err := (ctyjson.SimpleJSONValue{Value: m.message(backendConfig).value()}).MarshalJSON(); err == nil {
		_ = json.Unmarshal(text, &p.backend.Config) // with none, every setting is unset
	}
}

// A message is a protobuf message, by its fields' numbers. One that is damaged has none.
type message struct {
	numbers map[protowire.Number]uint64
	parts   map[protowire.Number][][]byte
}

func parseMessage(data []byte) message {
	m := message{map[protowire.Number]uint64{}, map[protowire.Number][][]byte{}}
	for len(data) > 0 {
		field, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return message{}
		}
		_, _, tagSize := protowire.ConsumeTag(data)
		switch kind {
		case protowire.VarintType:
			m.numbers[field], _ = protowire.ConsumeVarint(data[tagSize:])
		case protowire.BytesType:
			part, _ := protowire.ConsumeBytes(data[tagSize:])
			m.parts[field] = append(m.parts[field], part)
		}
		data = data[size:]
	}
	return m
}

func (m message) number(field protowire.Number) uint64 { return m.numbers[field] }
func (m message) text(field protowire.Number) string   { return string(bytes.Join(m.parts[field], nil)) }
func (m message) message(field protowire.Number) message {
	return parseMessage(bytes.Join(m.parts[field], nil))
}

func (m message) messages(field protowire.Number) (all []message) {
	for _, part := range m.parts[field] {
		all = append(all, parseMessage(part))
	}
	return all
}

// value reads a message that holds a value. What cannot be read is unknown.
func (m message) value() cty.Value {
	v, err := unpackValue(msgpack.NewDecoder(bytes.NewReader([]byte(m.text(valuePacked)))), 0)
	if err != nil {
		return cty.DynamicVal
	}
	return v
}

// unpackValue is decodeValue for MessagePack, in which an extension is an unknown value.
func unpackValue(dec *msgpack.Decoder, depth int) (cty.Value, error) {
	const maxDepth = 1000
	code, err := dec.PeekCode()
	switch {
	case err != nil || depth > maxDepth:
		return cty.NilVal, errors.New("it is damaged")
	case msgpcode.IsExt(code):
		return cty.DynamicVal, dec.Skip()
	case code == msgpcode.Nil:
		return cty.NullVal(cty.DynamicPseudoType), dec.Skip()
	case code == msgpcode.True || code == msgpcode.False:
		return cty.BoolVal(code == msgpcode.True), dec.Skip()
	case msgpcode.IsString(code):
		text, err := dec.DecodeString()
		return cty.StringVal(text), err
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		return unpackList(dec, depth)
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		return unpackObject(dec, depth)
	}
	number, err := dec.DecodeFloat64()
	if err != nil || math.IsNaN(number) {
		return cty.NilVal, errors.New("it is no number")
	}
	return cty.NumberFloatVal(number), nil
}

func unpackList(dec *msgpack.Decoder, depth int) (cty.Value, error) {
	n, err := dec.DecodeArrayLen()
	// What may be of any type follows that type.
	if code, _ := dec.PeekCode(); n == 2 && msgpcode.IsBin(code) && dec.Skip() == nil {
		return unpackValue(dec, depth+1)
	}
	var elements []cty.Value
	for ; n > 0 && err == nil; n-- {
		var element cty.Value
		if element, err = unpackValue(dec, depth+1); err == nil {
			elements = append(elements, element)
		}
	}
	return cty.TupleVal(elements), err
}

func unpackObject(dec *msgpack.Decoder, depth int) (cty.Value, error) {
	n, err := dec.DecodeMapLen()
	members := map[string]cty.Value{}
	for ; n > 0 && err == nil; n-- {
		name, _ := dec.DecodeString() // the value then fails too
		var member cty.Value
		if member, err = unpackValue(dec, depth+1); err == nil {
			members[name] = member
		}
	}
	return cty.ObjectVal(members), err
}
