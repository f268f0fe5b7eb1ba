package webhdfs

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"gofs/internal/fserr"
	"gofs/internal/web"
	"gofs/internal/wire/ipc"
)

// jsonType has no charset, since Java's client insists on just this.
const jsonType = "application/json"

// object is a JSON object, for the replies that are too rare to need a type.
type object = map[string]any

// sendJSON states the length, so that the reply is whole before the request's
// body has been read to its end. If sending fails, there is nobody to tell.
func sendJSON(w http.ResponseWriter, status int, name string, value any) {
	body, _ := json.Marshal(object{name: value}) // all are plain data
	w.Header().Set("Content-Type", jsonType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n'))
}

func sendEmpty(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Length", "0")
	w.WriteHeader(status)
}

// reply sends {name: value}, unless there is an error to return.
func (c *call) reply(name string, value any, err error) error {
	if err == nil {
		sendJSON(c.w, http.StatusOK, name, value)
	}
	return err
}

// done sends an empty reply, unless there is an error to return.
func (c *call) done(err error) error {
	if err == nil {
		sendEmpty(c.w, http.StatusOK)
	}
	return err
}

// badRequest is a fault in the request itself.
type badRequest string

func (e badRequest) Error() string { return string(e) }

// pastTheEnd is a read that starts beyond the file.
type pastTheEnd struct{ error }

func sendError(w http.ResponseWriter, err error) {
	status, class := classify(err)
	sendJSON(w, status, "RemoteException", object{
		"exception": class[strings.LastIndexAny(class, ".$")+1:], "javaClassName": class, "message": explain(err),
	})
}

func classify(err error) (status int, class string) {
	if errors.Is(err, web.ErrUnidentified) {
		return http.StatusUnauthorized, "java.lang.SecurityException"
	}
	if _, bad := errors.AsType[badRequest](err); bad {
		return http.StatusBadRequest, "java.lang.IllegalArgumentException"
	}
	if _, past := errors.AsType[pastTheEnd](err); past {
		return http.StatusForbidden, "java.io.EOFException"
	}
	switch kind := fserr.GuiseOf(err); kind {
	case fserr.NotFound:
		return http.StatusNotFound, ipc.ExceptionClass(kind)
	case fserr.InvalidArgument, fserr.InvalidPath, fserr.Unsupported:
		return http.StatusBadRequest, ipc.ExceptionClass(kind)
	case fserr.Busy:
		return http.StatusServiceUnavailable, ipc.ExceptionClass(kind)
	default:
		return http.StatusForbidden, ipc.ExceptionClass(kind)
	}
}

// hadoopWording is for the messages that Python's clients search.
var hadoopWording = map[fserr.Kind]string{
	fserr.NotFound: "File does not exist: ",
	fserr.Exists:   "File already exists: ",
}

func explain(err error) string {
	if cause, ok := errors.AsType[*fserr.Error](err); ok && hadoopWording[cause.Kind] != "" {
		if name, plain := strings.CutSuffix(cause.Message, ": "+cause.Kind.Error()); plain {
			return hadoopWording[cause.Kind] + name
		}
	}
	return err.Error()
}
