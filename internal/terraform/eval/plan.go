package eval

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"kguard/internal/store/safefile"
)

// The parts of a saved plan's protobuf message that lead to its variables.
const (
	planVersionField   = 1
	planVariablesField = 2
	entryKeyField      = 1
	entryValueField    = 2
	valueMsgpackField  = 1

	planVersion = 3
)

const (
	// MaxPlan is for a plan's JSON, a saved plan, and a part of that.
	MaxPlan safefile.Size = 256 << 20
	// MaxVariable is the most bytes of a plan's variable. A larger one is unknown.
	MaxVariable = 1 << 20
)

// PlanPart unpacks one file of a saved plan.
func PlanPart(archive *zip.Reader, name string) ([]byte, error) {
	// A part that gives more than its stated size fails to read.
	if info, err := fs.Stat(archive, name); err == nil && safefile.Size(info.Size()) > MaxPlan {
		return nil, safefile.Past("%s for a part of it when unpacked", MaxPlan)
	}
	return fs.ReadFile(archive, name)
}

// planInputs takes the root's variables from a saved plan. One that the plan
// leaves out has its default, unless it is ephemeral and so never saved.
func (c *Config) planInputs(path string) (inputs, error) {
	c.files[path] = true
	values, err := PlanVariables(path)
	if safefile.IsPast(err) {
		return inputs{}, fmt.Errorf("%s %w", path, err)
	} else if err != nil {
		return inputs{hidden: true}, nil
	}
	for _, b := range c.root.declared {
		if b.kind == "variable" && b.text("ephemeral") == "true" {
			values[b.labels[0]] = cty.DynamicVal
		}
	}
	return inputs{values: values}, nil
}

// PlanVariables reads the variables of a saved plan.
func PlanVariables(path string) (map[string]cty.Value, error) {
	f, info, err := safefile.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	archive, err := zip.NewReader(f, info.Size())
	if err != nil {
		return nil, err
	}
	plan, err := PlanPart(archive, "tfplan")
	if err != nil {
		return nil, err
	}
	version, _ := binary.Uvarint(field(plan, planVersionField))
	if version != planVersion {
		return nil, errors.New("unsupported plan")
	}
	values := map[string]cty.Value{}
	for _, entry := range fields(plan, planVariablesField) {
		v := cty.DynamicVal
		if packed := field(field(entry, entryValueField), valueMsgpackField); len(packed) <= MaxVariable {
			if v, err = msgpack.Unmarshal(packed, cty.DynamicPseudoType); err != nil {
				return nil, err
			}
		}
		values[string(field(entry, entryKeyField))] = v
	}
	return values, nil
}

// fields returns each occurrence of a field, and none if the message is damaged.
// protowire would do, but its initialiser reads the program's own file.
func fields(message []byte, want uint64) [][]byte {
	const varint, fixed64, sized, fixed32 = 0, 1, 2, 5
	var found [][]byte
	for len(message) > 0 {
		tag, tagSize := binary.Uvarint(message)
		if tagSize <= 0 {
			return nil
		}
		message = message[tagSize:]
		size, numberSize := binary.Uvarint(message)
		switch kind := tag & 7; {
		case kind == fixed64:
			size = 8
		case kind == fixed32:
			size = 4
		case kind == varint && numberSize > 0:
			size = uint64(numberSize)
		case kind == sized && numberSize > 0:
			message = message[numberSize:]
		default:
			return nil
		}
		if size > uint64(len(message)) {
			return nil
		}
		if tag>>3 == want {
			found = append(found, message[:size])
		}
		message = message[size:]
	}
	return found
}

func field(message []byte, want uint64) []byte {
	if found := fields(message, want); len(found) > 0 {
		return found[len(found)-1]
	}
	return nil
}
